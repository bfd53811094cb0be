/*
 * An untrusted little-endian ELF of either class. It is read with pread and never mapped, so a file
 * that shrinks only makes reads fail. Any number of threads may use one at once.
 */
#pragma once

#include "libsample/image/image_info.h"

#include <elf.h>
#include <glib.h>

/* The most that one read allocates. */
#define ELF_FILE_MAX_READ ((uint64_t)256 << 20)

typedef struct ElfFile ElfFile;

typedef struct {
	const char *name;
	uint32_t type;
	uint32_t link;
	uint64_t flags;
	uint64_t address;
	uint64_t offset;
	uint64_t size;
	uint64_t entry_size;
} ElfSection;

/*
 * The ELF that starts `start` bytes into a regular file. It owns `fd` from now on, and closes it on
 * failure too. `path` is only a label. Every offset below counts from the ELF's start. Errors are
 * of G_FILE_ERROR.
 */
ElfFile *elf_file_from_fd(int fd, uint64_t start, const char *path, GError **error);

/*
 * The same for the ELF that holds a mapping of the file's `offset`: the whole file, or one stored
 * in it at a page boundary, as in an APK. The info's embedded_offset says where it starts.
 */
ElfFile *elf_file_from_mapping(int fd, uint64_t offset, const char *path, GError **error);

/* `kind` is IMAGE_VDSO or IMAGE_USER. */
ElfFile *elf_file_from_bytes(GBytes *bytes, ImageKind kind, const char *path, GError **error);

/* The vDSO of this process, which all processes of its class share. */
ElfFile *elf_file_own_vdso(GError **error);

/* Opens nothing but a regular file: see regular_file.h. */
ElfFile *elf_file_open(const char *path, uint64_t start, GError **error);

ElfFile *elf_file_ref(ElfFile *file);
void elf_file_unref(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_unref)

/* Its identity is the build-id, else a hash of the content. */
const ImageInfo *elf_file_info(const ElfFile *file);
bool elf_file_is_64_bit(const ElfFile *file);
uint16_t elf_file_type(const ElfFile *file);  /* ET_* */
uint64_t elf_file_entry(const ElfFile *file); /* an address */

/* All program headers. Those of a 32-bit file are widened. */
const Elf64_Phdr *elf_file_program_headers(const ElfFile *file, size_t *count);
/* The first of that type, or NULL. */
const Elf64_Phdr *elf_file_program_header(const ElfFile *file, uint32_t type);

const ElfSection *elf_file_sections(const ElfFile *file, size_t *count);
/* NULL when no section of that name has bytes in the file. */
const ElfSection *elf_file_section(const ElfFile *file, const char *name);

/* These convert by any PT_LOAD, executable or not. False when no segment holds the position. */
bool elf_file_address_of(const ElfFile *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const ElfFile *file, uint64_t address, uint64_t *offset);

/* False unless the whole range could be read. */
bool elf_file_read(const ElfFile *file, uint64_t offset, void *buffer, size_t size);
/* Reads up to `size` bytes, and returns how many it got. */
size_t elf_file_read_some(const ElfFile *file, uint64_t offset, void *buffer, size_t size);
/* NULL when the range is not all there, or is larger than ELF_FILE_MAX_READ. */
GBytes *elf_file_read_bytes(const ElfFile *file, uint64_t offset, uint64_t size);
/*
 * Whether a call to one of the three functions above has ever failed to read bytes that the file
 * had when it was opened.
 */
bool elf_file_has_failed(const ElfFile *file);
/* A name that ends in a NUL, as long_name_read() gives it. */
bool elf_file_read_string(const ElfFile *file, uint64_t offset, GString *text);

/* The descriptor, for libelf. The ElfFile still owns it. -1 for an ELF made from bytes. */
int elf_file_fd(const ElfFile *file);

/*
 * Closes the descriptor, and owns `fd` in its place: one of the same file, or -1, with which reads
 * fail. No other thread may be using the file.
 */
void elf_file_set_fd(ElfFile *file, int fd);

/* The heap that it takes, in bytes. */
size_t elf_file_memory(const ElfFile *file);

/*
 * Whether the file still holds what was opened. One can be overwritten in place, so ask after
 * reading from it.
 */
bool elf_file_is_unchanged(const ElfFile *file);
