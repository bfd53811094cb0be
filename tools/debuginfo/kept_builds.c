#include "tools/debuginfo/kept_builds.h"

#include "libsample/image/identity.h"
#include "libsample/image/private_cache.h"
#include "libsample/units/units.h"
#include "tools/debuginfo/debug_info.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIZE_VARIABLE "TALLY_BUILD_CACHE_SIZE"
#define DEFAULT_SIZE "1GiB"
/* Finding sources means reading debug info, which for a large program is slow. */
#define SOURCES_TIME (G_TIME_SPAN_SECOND / 4)

enum {
	/* One file may take at most the cache's size divided by this. */
	LARGEST_PART = 4,
	/* A large file without debug info is likely a downloaded runtime, which nobody rebuilds. */
	LARGEST_WITHOUT_DWARF = 16 << 20,
	LARGEST_SOURCE = 1 << 20,
};

static char *cache_directory(void)
{
	g_autofree char *cache = private_cache_directory();
	return g_build_filename(cache, "builds", NULL);
}

bool path_is_of_system(const char *path)
{
	static const char *const prefixes[] = { "/usr/bin/",   "/usr/sbin/", "/usr/lib",
						"/usr/share/", "/bin/",	     "/sbin/",
						"/lib/",       "/lib32/",    "/lib64/" };
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(path, prefixes[i]))
			return true;
	return false;
}

/* Stripping keeps the build-id, so the size is part of the name. */
char *kept_build_path(const ImageInfo *image, const char *suffix)
{
	if (image->kind != IMAGE_USER || !image->identity.kind || image->embedded_offset ||
	    image->path[0] != '/' || path_is_of_system(image->path))
		return NULL;
	g_autofree char *directory = cache_directory();
	g_autofree char *identity = identity_to_hex(&image->identity);
	return g_strdup_printf("%s/%s-%" PRIu64 "%s", directory, identity, image->size, suffix);
}

char *kept_source_path(const ImageInfo *image, const char *source)
{
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1);
	g_autofree char *suffix = g_strdup_printf("-%.32s.source", hash);
	return kept_build_path(image, suffix);
}

static bool is_own(const struct stat *status)
{
	const char *invoker = geteuid() == 0 ? g_getenv("SUDO_UID") : NULL;
	return status->st_uid == geteuid() ||
	       (invoker && status->st_uid == g_ascii_strtoull(invoker, NULL, 10));
}

static bool is_newer(const struct stat *a, const struct stat *b)
{
	return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec > b->st_mtim.tv_sec
						      : a->st_mtim.tv_nsec > b->st_mtim.tv_nsec;
}

/* Gives whether it was copied. */
static bool copy(int from, const char *path, uint64_t largest)
{
	struct stat status, afterwards;
	if (fstat(from, &status) != 0 || !is_own(&status) || (uint64_t)status.st_size > largest)
		return false;
	g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	off_t done = 0;
	while (done < status.st_size && sendfile(fd, from, &done, status.st_size - done) > 0)
		;
	bool kept = close(fd) == 0 && done == status.st_size && fstat(from, &afterwards) == 0 &&
		    !is_newer(&afterwards, &status) && rename(draft, path) == 0;
	if (!kept)
		unlink(draft);
	return kept;
}

/* `file` may be NULL. */
static bool copy_elf(const ElfFile *file, const ImageInfo *image, const char *suffix,
		     uint64_t largest)
{
	g_autofree char *path = kept_build_path(image, suffix);
	return file && elf_file_is_unchanged(file) && copy(elf_file_fd(file), path, largest);
}

/*
 * A source file that is newer than the binary is not copied, since the line numbers no longer refer
 * to it.
 */
static void copy_source(TimedOpener *opener, const char *source, const ImageInfo *image,
			const struct stat *binary)
{
	int fd = g_str_has_prefix(source, "/usr/include/") || path_is_of_system(source)
			 ? -1
			 : timed_opener_open(opener, source, NULL);
	if (fd < 0)
		return;
	struct stat status;
	g_autofree char *path = kept_source_path(image, source);
	if (fstat(fd, &status) == 0 && !is_newer(&status, binary))
		copy(fd, path, LARGEST_SOURCE);
	close(fd);
}

static void copy_sources(DebugImage *image, const ElfFile *binary, const SampledBuild *build)
{
	struct stat status;
	if (fstat(elf_file_fd(binary), &status) != 0)
		return;
	TimedOpener *opener = timed_opener_new(NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	int64_t deadline = g_get_monotonic_time() + SOURCES_TIME;
	for (size_t i = 0; i < build->offsets->len; i++) {
		const SourceFrame *chain;
		size_t count = debug_image_locate(image, g_array_index(build->offsets, uint64_t, i),
						  &chain);
		for (const SourceFrame *place = chain; place < chain + count; place++)
			if (place->file && g_hash_table_add(seen, (char *)place->file))
				copy_source(opener, place->file, build->image, &status);
		if (g_hash_table_size(seen) && g_get_monotonic_time() > deadline)
			break;
	}
	timed_opener_free(opener);
}

/*
 * Marks the image's copies as recently used. False when the binary itself, which comes last, has no
 * copy.
 */
static bool refresh(const ImageInfo *image)
{
	static const char *const suffixes[] = { ".debug", ".dwp", "" };
	bool found = false;
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		g_autofree char *path = kept_build_path(image, suffixes[i]);
		found = utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW) == 0;
	}
	return found;
}

static bool keep(DebugInfo *debug, const SampledBuild *build, uint64_t largest)
{
	const ImageInfo *info = build->image;
	DebugImage *image = debug_info_image(debug, info);
	ElfFile *binary = debug_image_binary(image, NULL);
	ElfFile *debug_file = binary ? debug_image_debug_file(image) : NULL;
	if (!copy_elf(binary, info, "", debug_file ? largest : MIN(largest, LARGEST_WITHOUT_DWARF)))
		return false;
	if (debug_file != binary)
		copy_elf(debug_file, info, ".debug", largest);
	if (debug_file && elf_file_section(debug_file, ".debug_addr"))
		copy_elf(debug_image_dwp(image, &(Identity){ 0 }), info, ".dwp", largest);
	if (debug_file)
		copy_sources(image, binary, build);
	return true;
}

bool kept_builds_add(const SampledBuild *builds, size_t count, GError **error)
{
	const char *typed = g_getenv(SIZE_VARIABLE);
	uint64_t size;
	if (!size_parse(typed && *typed ? typed : DEFAULT_SIZE, &size, error)) {
		g_prefix_error(error, SIZE_VARIABLE ": ");
		return false;
	}
	g_autofree char *directory = cache_directory();
	g_autoptr(DebugInfo) debug = debug_info_new(&(DebugOptions){ .no_downloads = true }, NULL);
	bool grew = false;
	for (size_t i = 0; size && i < count; i++) {
		const ImageInfo *image = builds[i].image;
		g_autofree char *path = kept_build_path(image, "");
		if (path && image->size <= size / LARGEST_PART &&
		    private_cache_prepare(directory) && !refresh(image))
			grew |= keep(debug, &builds[i], size / LARGEST_PART);
	}
	if (grew)
		private_cache_trim(directory, size, 1);
	return true;
}
