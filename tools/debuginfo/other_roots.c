#include "tools/debuginfo/other_roots.h"

#include "libsample/image/identity.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST_LIFE (5 * G_TIME_SPAN_SECOND)

/* Reading these links asks no file system, so one that hangs is not waited for. */
static char *read_link(const char *pid, const char *name)
{
	g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
	return g_file_read_link(path, NULL);
}

static char *view_of(const char *pid)
{
	g_autofree char *mounts = read_link(pid, "ns/mnt");
	g_autofree char *root = mounts ? read_link(pid, "root") : NULL;
	return root ? g_strconcat(mounts, root, NULL) : NULL;
}

static bool is_trusted(const char *pid, const char *own_users)
{
	g_autofree char *users = read_link(pid, "ns/user");
	g_autofree char *directory = g_build_filename("/proc", pid, NULL);
	struct stat status;
	return g_strcmp0(users, own_users) == 0 ||
	       (stat(directory, &status) == 0 && status.st_uid == geteuid());
}

static GPtrArray *list_roots(void)
{
	GPtrArray *roots = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *own_view = view_of("self");
	g_autofree char *own_users = read_link("self", "ns/user");
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
	for (const char *pid; processes && (pid = g_dir_read_name(processes));) {
		g_autofree char *view = g_ascii_isdigit(*pid) ? view_of(pid) : NULL;
		if (!view || g_strcmp0(view, own_view) == 0 || g_hash_table_contains(seen, view) ||
		    !is_trusted(pid, own_users))
			continue;
		g_hash_table_add(seen, g_steal_pointer(&view));
		g_ptr_array_add(roots, g_build_filename("/proc", pid, "root", NULL));
	}
	return roots;
}

void other_roots_clear(OtherRoots *others)
{
	g_clear_pointer(&others->roots, g_ptr_array_unref);
}

/* An imported recording may know only the build-id. */
static bool is_recorded(const ImageInfo *found, const ImageInfo *image)
{
	return identity_equal(&found->identity, &image->identity) &&
	       (!image->size || found->size == image->size) &&
	       (!image->mtime || found->mtime == image->mtime);
}

ElfFile *other_roots_open(OtherRoots *others, TimedOpener *opener, const ImageInfo *image)
{
	if (image->kind != IMAGE_USER || image->path[0] != '/')
		return NULL;
	if (!others->roots || g_get_monotonic_time() - others->listed_at > LIST_LIFE) {
		other_roots_clear(others);
		*others = (OtherRoots){ list_roots(), g_get_monotonic_time() };
	}
	for (size_t i = 0; i < others->roots->len; i++) {
		g_autofree char *path = g_strconcat(others->roots->pdata[i], image->path, NULL);
		g_autoptr(ElfFile) file =
			timed_opener_open_elf(opener, path, image->embedded_offset);
		if (file && is_recorded(elf_file_info(file), image))
			return g_steal_pointer(&file);
	}
	return NULL;
}

char *other_root_of(const char *path)
{
	int length = 0;
	sscanf(path, "/proc/%*[0-9]/root/%n", &length);
	return length ? g_strndup(path, length - 1) : NULL;
}
