#include "tools/formats/import/find_binary.h"

#include "libsample/image/identity.h"
#include "libsample/image/regular_file.h"
#include "tools/debuginfo/places.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
	PATHS_SHOWN = 3
};

char *perf_cache_path(const Identity *identity, const char *kind)
{
	g_autofree char *hex = identity_to_hex(identity);
	return g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(), hex, hex + 2,
			       kind);
}

bool is_recorded_build(const Identity *recorded, const Identity *found)
{
	if (recorded->kind != IDENTITY_BUILD_ID || found->kind != IDENTITY_BUILD_ID)
		return false;
	for (size_t i = 0; i < recorded->size; i++)
		if (recorded->bytes[i] != (i < found->size ? found->bytes[i] : 0))
			return false;
	return true;
}

/*
 * Whether `file` is the recorded build. A copy has another inode, so where only the inode was
 * recorded, a file that the user pointed to is trusted.
 */
static bool is_recorded(const RecordedBinary *binary, const ElfFile *file, bool named_by_user)
{
	const ImageInfo *info = elf_file_info(file);
	if (binary->identity.kind != IDENTITY_NONE)
		return is_recorded_build(&binary->identity, &info->identity);
	if (binary->mtime)
		return info->mtime == binary->mtime;
	struct stat status;
	return named_by_user ||
	       (fstat(elf_file_fd(file), &status) == 0 && status.st_ino == binary->inode &&
		info->mtime <= binary->recorded_by);
}

static ElfFile *open_candidate(const RecordedBinary *binary, const char *path)
{
	int fd = regular_file_open(AT_FDCWD, path, 0, NULL);
	g_autoptr(ElfFile) file =
		fd < 0 ? NULL : elf_file_from_mapping(fd, binary->offset, binary->path, NULL);
	return file && is_recorded(binary, file, !g_str_equal(path, binary->path))
		       ? g_steal_pointer(&file)
		       : NULL;
}

ElfFile *find_binary(const ImportOptions *options, const RecordedBinary *binary)
{
	g_autoptr(GPtrArray) paths =
		places_of_binary(&options->debug, &(ImageInfo){ IMAGE_USER, binary->path,
								.identity = binary->identity });
	if (binary->identity.kind == IDENTITY_BUILD_ID)
		g_ptr_array_add(paths, perf_cache_path(&binary->identity, "elf"));

	ElfFile *file = NULL;
	for (size_t i = 0; i < paths->len && !file; i++)
		file = open_candidate(binary, paths->pdata[i]);
	return file;
}

void note_missing_binaries(Import *import, GHashTable *paths, const char *told_by)
{
	unsigned count = g_hash_table_size(paths);
	if (count == 0)
		return;
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(paths), (GCompareFunc)strcmp);
	g_autoptr(GString) list = g_string_new(NULL);
	for (unsigned i = 0; i < MIN(count, PATHS_SHOWN); i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "",
				       (char *)g_list_nth_data(sorted, i));
	if (count > PATHS_SHOWN)
		g_string_append_printf(list, " and %u more", count - PATHS_SHOWN);
	import_note(
		import,
		"No names for %s: no file here has the recorded %s. If you have that build, import again with --symbol-path or --sysroot.",
		list->str, told_by);
}
