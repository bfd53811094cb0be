#include "daemon/collect/code/file_opener.h"

#include "daemon/collect/code/file_match.h"
#include "daemon/collect/proc_files.h"
#include "libsample/image/regular_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct {
	const FileName *name;	/* NULL when only `known` will do */
	const FileStamp *known; /* may be NULL */
	OpenedFile result;
} Search;

UnnamedReason file_opener_reason(int code)
{
	switch (code) {
	case G_FILE_ERROR_MFILE:
	case G_FILE_ERROR_NFILE:
		return UNNAMED_NO_DESCRIPTORS;
	case G_FILE_ERROR_ACCES:
	case G_FILE_ERROR_PERM:
		return UNNAMED_NO_PERMISSION;
	case G_FILE_ERROR_NOENT:
	case G_FILE_ERROR_NOTDIR:
	case G_FILE_ERROR_INVAL: /* something else is there now */
		return UNNAMED_NOT_FOUND;
	default:
		return UNNAMED_READ_FAILED;
	}
}

static bool is_sought(const Search *search, int fd, const FileStamp *stamp)
{
	if (!search->name)
		return file_stamp_same_file(stamp, search->known);
	return (search->known && file_stamp_equal(stamp, search->known)) ||
	       file_has_name(fd, stamp, search->name);
}

/* Frees `path`. With `tells_why`, a failure is about the file and not just this route to it. */
static bool try_path(Search *search, char *path, FileRoute route, bool tells_why)
{
	g_autoptr(GError) error = NULL;
	int fd = regular_file_open(AT_FDCWD, path, 0, &error);
	g_free(path);
	if (fd < 0) {
		UnnamedReason reason = file_opener_reason(error->code);
		if (reason == UNNAMED_NO_DESCRIPTORS ||
		    (tells_why && search->result.failure == UNNAMED_NOT_FOUND))
			search->result.failure = reason;
		return false;
	}
	FileStamp stamp = file_stamp_of(fd);
	if (is_sought(search, fd, &stamp)) {
		search->result = (OpenedFile){ .fd = fd, .stamp = stamp, .route = route };
		return true;
	}
	close(fd);
	return false;
}

static char *mapping_link(const char *procfs, uint32_t id, const FileUse *use)
{
	return g_strdup_printf("%s/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, procfs, id,
			       use->start, use->end);
}

static char *path_for(const char *procfs, uint32_t id, const char *path)
{
	return g_strdup_printf("%s/%" PRIu32 "/root%s", procfs, id, path);
}

/* map_files and exe work for a deleted file too, but map_files takes a capability. */
static bool try_thread(Search *search, const char *procfs, uint32_t id, const char *path,
		       const FileUse *use)
{
	return try_path(search, mapping_link(procfs, id, use), ROUTE_MAPPING, false) ||
	       try_path(search, path_for(procfs, id, path), ROUTE_OWN_PATH, true) ||
	       try_path(search, g_strdup_printf("%s/%" PRIu32 "/exe", procfs, id), ROUTE_MAPPING,
			false);
}

static OpenedFile search_for(Search search, const char *procfs, const char *path,
			     const FileUse *use)
{
	search.result = (OpenedFile){ .fd = -1, .failure = UNNAMED_NOT_FOUND };
	bool found = try_thread(&search, procfs, use->tid, path, use) ||
		     (use->pid != use->tid && try_thread(&search, procfs, use->pid, path, use));
	for (size_t i = 0; !found && i < FILE_USE_ANCESTORS && use->ancestors[i]; i++)
		found = try_path(&search, path_for(procfs, use->ancestors[i], path),
				 i == 0 ? ROUTE_PARENT : ROUTE_OTHER, false);
	if (!found)
		try_path(&search, g_strdup(path), ROUTE_OTHER, true);
	return search.result;
}

OpenedFile file_opener_open(const char *procfs, const FileName *name, const FileUse *use,
			    const FileStamp *known)
{
	return search_for((Search){ .name = name, .known = known }, procfs, name->path, use);
}

OpenedFile file_opener_reopen(const char *procfs, const char *path, const FileUse *use,
			      const FileStamp *stamp)
{
	return search_for((Search){ .known = stamp }, procfs, path, use);
}

/* Reading the link takes no capability. Its directories are as we see them, not the process. */
static bool maps_file(const char *procfs, uint32_t id, const char *path, const FileUse *use)
{
	g_autofree char *link = mapping_link(procfs, id, use);
	g_autofree char *target = g_file_read_link(link, NULL);
	if (target)
		proc_path_trim(target);
	return target && g_str_has_suffix(target, strrchr(path, '/') ?: path);
}

bool file_use_lasts(const char *procfs, const char *path, const FileUse *use)
{
	return maps_file(procfs, use->pid, path, use) ||
	       (use->tid != use->pid && maps_file(procfs, use->tid, path, use));
}
