/*
 * A little-endian ELF of either class, which nobody vouches for. It is read with pread and never
 * mapped, so a file that shrinks only makes reads fail. Any number of threads may use one at once.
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
 * The ELF that starts `start` bytes into a regular file. Takes `fd`, even on failure; `path` is
 * only a label. Every offset below counts from the ELF's start. Errors are of G_FILE_ERROR.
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

/* Program headers, those of a 32-bit file widened. The second gives the first of a type, or NULL.
 */
const Elf64_Phdr *elf_file_program_headers(const ElfFile *file, size_t *count);
const Elf64_Phdr *elf_file_program_header(const ElfFile *file, uint32_t type);

/* The second gives NULL when there is none of that name with bytes in the file. */
const ElfSection *elf_file_sections(const ElfFile *file, size_t *count);
const ElfSection *elf_file_section(const ElfFile *file, const char *name);

/* Through any PT_LOAD, executable or not. False when none holds it. */
bool elf_file_address_of(const ElfFile *file, uint64_t offset, uint64_t *address);
bool elf_file_offset_of(const ElfFile *file, uint64_t address, uint64_t *offset);

/* All of the range or nothing. */
bool elf_file_read(const ElfFile *file, uint64_t offset, void *buffer, size_t size);
/* As much as there is, up to `size`. */
size_t elf_file_read_some(const ElfFile *file, uint64_t offset, void *buffer, size_t size);
/* NULL when the range is not all there, or is larger than ELF_FILE_MAX_READ. */
GBytes *elf_file_read_bytes(const ElfFile *file, uint64_t offset, uint64_t size);
/* Whether one of those three has ever failed to read bytes that the file had when opened. */
bool elf_file_has_failed(const ElfFile *file);
/* A name that ends in a NUL, as long_name_read() gives it. */
bool elf_file_read_string(const ElfFile *file, uint64_t offset, GString *text);

/* The descriptor, still the file's own, for libelf. -1 for one made from bytes. */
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
