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

enum {
	/* One file may take this part of the cache. */
	LARGEST_PART = 4,
	/* A large file without debug info is likely a downloaded runtime, which nobody rebuilds. */
	LARGEST_WITHOUT_DWARF = 16 << 20,
};

static char *cache_directory(void)
{
	return g_build_filename(g_get_user_cache_dir(), "tally", "builds", NULL);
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

static bool is_own(const struct stat *status)
{
	const char *invoker = geteuid() == 0 ? g_getenv("SUDO_UID") : NULL;
	return status->st_uid == geteuid() ||
	       (invoker && status->st_uid == g_ascii_strtoull(invoker, NULL, 10));
}

/* `file` may be NULL. Gives whether it was copied. */
static bool copy(const ElfFile *file, const ImageInfo *image, const char *suffix, uint64_t largest)
{
	struct stat status;
	if (!file || fstat(elf_file_fd(file), &status) != 0 || !is_own(&status) ||
	    (uint64_t)status.st_size > largest)
		return false;
	g_autofree char *path = kept_build_path(image, suffix);
	g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0)
		return false;
	off_t done = 0;
	while (done < status.st_size &&
	       sendfile(fd, elf_file_fd(file), &done, status.st_size - done) > 0)
		;
	bool kept = close(fd) == 0 && done == status.st_size && elf_file_is_unchanged(file) &&
		    rename(draft, path) == 0;
	if (!kept)
		unlink(draft);
	return kept;
}

/* Marks its copies as recent. False when there is none. */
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

static bool keep(DebugInfo *debug, const ImageInfo *info, uint64_t largest)
{
	DebugImage *image = debug_info_image(debug, info);
	ElfFile *binary = debug_image_binary(image, NULL);
	ElfFile *debug_file = binary ? debug_image_debug_file(image) : NULL;
	if (!copy(binary, info, "", debug_file ? largest : MIN(largest, LARGEST_WITHOUT_DWARF)))
		return false;
	if (debug_file != binary)
		copy(debug_file, info, ".debug", largest);
	if (debug_file && elf_file_section(debug_file, ".debug_addr"))
		copy(debug_image_package(image, &(Identity){ 0 }), info, ".dwp", largest);
	return true;
}

bool kept_builds_add(const GPtrArray *images, GError **error)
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
	for (size_t i = 0; size && i < images->len; i++) {
		const ImageInfo *image = images->pdata[i];
		g_autofree char *path = kept_build_path(image, "");
		if (path && image->size <= size / LARGEST_PART && !refresh(image) &&
		    private_cache_prepare(directory))
			grew |= keep(debug, image, size / LARGEST_PART);
	}
	if (grew)
		private_cache_trim(directory, size);
	return true;
}
