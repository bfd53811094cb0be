#include "libsample/image/elf_file.h"

#include "libsample/image/elf_headers.h"
#include "libsample/image/identity.h"
#include "libsample/image/long_name.h"
#include "libsample/image/regular_file.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
	HASH_BLOCK = 64 << 10,
	HASH_BLOCKS = 1024,
	SMALLEST_PAGE = 4096,
	EMBEDDED_SEARCH = 64 << 20, /* how far before its code an embedded ELF may start */
};

struct ElfFile {
	ByteSource source;
	GBytes *bytes; /* behind `source`, when that is memory */
	ElfHeaders headers;
	ImageInfo info;
	struct statx status; /* when it was opened */
	atomic_bool has_failed;
};

/* Uses cached attributes only, so a dead NFS or FUSE server cannot make it wait. */
static bool read_status(int fd, struct statx *status)
{
	return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		     STATX_TYPE | STATX_SIZE | STATX_MTIME, status) == 0;
}

/* Hashes all of a file of up to 64 MiB, and blocks spread evenly over a larger one. */
static Identity hash_content(const ByteSource *source)
{
	g_autofree void *block = g_malloc(HASH_BLOCK);
	uint64_t stride = MAX(HASH_BLOCK, source->size / HASH_BLOCKS);
	XXH128_hash_t hash = { .low64 = source->size };
	for (uint64_t offset = 0; offset < source->size; offset += stride) {
		size_t size = byte_source_read(source, offset, block, HASH_BLOCK);
		hash = XXH3_128bits_withSeed(block, size, hash.low64);
	}
	XXH128_canonical_t canonical;
	XXH128_canonicalFromHash(&canonical, hash);
	Identity identity = { .kind = IDENTITY_CONTENT_HASH, .size = sizeof canonical };
	memcpy(identity.bytes, &canonical, sizeof canonical);
	return identity;
}

static void describe(ElfFile *file)
{
	ImageInfo *info = &file->info;
	info->machine = file->headers.machine;
	info->size = file->source.size;
	info->embedded_offset = file->source.start;
	info->mtime = file->status.stx_mtime.tv_sec;
	info->identity = elf_headers_build_id(&file->headers, &file->source);
	if (info->identity.kind == IDENTITY_NONE)
		info->identity = hash_content(&file->source);
	for (size_t i = 0; i < file->headers.segment_count; i++) {
		const Elf64_Phdr *segment = &file->headers.segments[i];
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    info->segment_count < IMAGE_MAX_SEGMENTS)
			info->segments[info->segment_count++] =
				(Segment){ segment->p_offset, segment->p_vaddr, segment->p_filesz };
	}
}

static ElfFile *allocate(int fd, ImageKind kind, const char *path)
{
	ElfFile *file = g_atomic_rc_box_new0(ElfFile);
	file->source.fd = fd;
	file->info.kind = kind;
	file->info.path = g_strdup(path);
	return file;
}

/* Returns `file`, or on failure frees it and returns NULL. */
static ElfFile *parse(ElfFile *file, GError **error)
{
	const char *fault = elf_headers_read(&file->headers, &file->source);
	if (fault) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s %s", file->info.path,
			    fault);
		elf_file_unref(file);
		return NULL;
	}
	if (file->source.start)
		file->source.size = MIN(file->source.size, file->headers.extent);
	describe(file);
	return file;
}

ElfFile *elf_file_from_fd(int fd, uint64_t start, const char *path, GError **error)
{
	ElfFile *file = allocate(fd, IMAGE_USER, path);
	if (read_status(fd, &file->status) && S_ISREG(file->status.stx_mode) &&
	    start < file->status.stx_size) {
		file->source.start = start;
		file->source.size = file->status.stx_size - start;
	}
	return parse(file, error);
}

/* Whether an ELF starts at `start` and has code in the page at `offset` of the same file. */
static bool holds_mapping(int fd, uint64_t start, uint64_t offset)
{
	ByteSource source = { .fd = fd, .start = start, .size = INT64_MAX - start };
	g_auto(ElfHeaders) headers;
	if (elf_headers_read(&headers, &source))
		return false;
	for (size_t i = 0; i < headers.segment_count; i++) {
		const Elf64_Phdr *segment = &headers.segments[i];
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    offset - start < segment->p_offset + segment->p_filesz)
			return true;
	}
	return false;
}

ElfFile *elf_file_from_mapping(int fd, uint64_t offset, const char *path, GError **error)
{
	offset = MIN(offset, INT64_MAX) / SMALLEST_PAGE * SMALLEST_PAGE;
	if (!holds_mapping(fd, 0, offset))
		for (uint64_t back = 0; back < MIN(offset, EMBEDDED_SEARCH); back += SMALLEST_PAGE)
			if (holds_mapping(fd, offset - back, offset))
				return elf_file_from_fd(fd, offset - back, path, error);
	return elf_file_from_fd(fd, 0, path, error);
}

ElfFile *elf_file_from_bytes(GBytes *bytes, ImageKind kind, const char *path, GError **error)
{
	ElfFile *file = allocate(-1, kind, path);
	file->bytes = g_bytes_ref(bytes);
	file->source.memory = g_bytes_get_data(bytes, NULL);
	file->source.size = g_bytes_get_size(bytes);
	return parse(file, error);
}

ElfFile *elf_file_own_vdso(GError **error)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	/* The section headers come last. */
	size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	g_autoptr(GBytes) bytes = g_bytes_new_static(header, size);
	return elf_file_from_bytes(bytes, IMAGE_VDSO, "[vdso]", error);
}

ElfFile *elf_file_open(const char *path, uint64_t start, GError **error)
{
	int fd = regular_file_open(AT_FDCWD, path, 0, error);
	return fd < 0 ? NULL : elf_file_from_fd(fd, start, path, error);
}

ElfFile *elf_file_ref(ElfFile *file)
{
	return g_atomic_rc_box_acquire(file);
}

static void clear(void *data)
{
	ElfFile *file = data;
	elf_file_set_fd(file, -1);
	g_bytes_unref(file->bytes);
	elf_headers_clear(&file->headers);
	g_free((char *)file->info.path);
}

void elf_file_unref(ElfFile *file)
{
	if (file)
		g_atomic_rc_box_release_full(file, clear);
}

const ImageInfo *elf_file_info(const ElfFile *file)
{
	return &file->info;
}

bool elf_file_is_64_bit(const ElfFile *file)
{
	return file->headers.word == 8;
}

uint16_t elf_file_type(const ElfFile *file)
{
	return file->headers.type;
}

uint64_t elf_file_entry(const ElfFile *file)
{
	return file->headers.entry;
}

const Elf64_Phdr *elf_file_program_headers(const ElfFile *file, size_t *count)
{
	*count = file->headers.segment_count;
	return file->headers.segments;
}

const Elf64_Phdr *elf_file_program_header(const ElfFile *file, uint32_t type)
{
	for (size_t i = 0; i < file->headers.segment_count; i++)
		if (file->headers.segments[i].p_type == type)
			return &file->headers.segments[i];
	return NULL;
}

const ElfSection *elf_file_sections(const ElfFile *file, size_t *count)
{
	*count = file->headers.section_count;
	return file->headers.sections;
}

const ElfSection *elf_file_section(const ElfFile *file, const char *name)
{
	for (size_t i = 0; i < file->headers.section_count; i++) {
		const ElfSection *section = &file->headers.sections[i];
		if (section->type != SHT_NOBITS && section->size &&
		    strcmp(section->name, name) == 0)
			return section;
	}
	return NULL;
}

bool elf_file_address_of(const ElfFile *file, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < file->headers.segment_count; i++) {
		const Elf64_Phdr *segment = &file->headers.segments[i];
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_file_offset_of(const ElfFile *file, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < file->headers.segment_count; i++) {
		const Elf64_Phdr *segment = &file->headers.segments[i];
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

/* Records that a read did not get the byte at `offset + done`, unless that byte is past the end. */
static void note_short_read(const ElfFile *file, uint64_t offset, uint64_t done)
{
	if (offset < file->source.size && done < file->source.size - offset)
		((ElfFile *)file)->has_failed = true;
}

bool elf_file_read(const ElfFile *file, uint64_t offset, void *buffer, size_t size)
{
	return elf_file_read_some(file, offset, buffer, size) == size;
}

size_t elf_file_read_some(const ElfFile *file, uint64_t offset, void *buffer, size_t size)
{
	size_t done = byte_source_read(&file->source, offset, buffer, size);
	if (done < size)
		note_short_read(file, offset, done);
	return done;
}

GBytes *elf_file_read_bytes(const ElfFile *file, uint64_t offset, uint64_t size)
{
	if (size > ELF_FILE_MAX_READ)
		return NULL;
	void *copy = byte_source_copy(&file->source, offset, size);
	if (!copy)
		note_short_read(file, offset, size - 1);
	return copy ? g_bytes_new_take(copy, size) : NULL;
}

bool elf_file_has_failed(const ElfFile *file)
{
	return file->has_failed;
}

bool elf_file_read_string(const ElfFile *file, uint64_t offset, GString *text)
{
	return long_name_read(&file->source, offset, '\0', text);
}

int elf_file_fd(const ElfFile *file)
{
	return file->source.fd;
}

void elf_file_set_fd(ElfFile *file, int fd)
{
	if (file->source.fd >= 0)
		close(file->source.fd);
	file->source.fd = fd;
}

size_t elf_file_memory(const ElfFile *file)
{
	enum {
		USUAL_SECTION_NAME = 16
	};
	return sizeof *file + file->headers.segment_count * sizeof(Elf64_Phdr) +
	       file->headers.section_count * (sizeof(ElfSection) + USUAL_SECTION_NAME);
}

bool elf_file_is_unchanged(const ElfFile *file)
{
	if (file->bytes)
		return true;
	struct statx now;
	if (!read_status(file->source.fd, &now) || now.stx_size != file->status.stx_size)
		return false;
	if (now.stx_mtime.tv_sec == file->status.stx_mtime.tv_sec &&
	    now.stx_mtime.tv_nsec == file->status.stx_mtime.tv_nsec)
		return true;
	/* It may only have been touched. */
	Identity identity = elf_headers_build_id(&file->headers, &file->source);
	return identity_equal(&identity, &file->info.identity);
}
