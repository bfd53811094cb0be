#include "tools/views/annotate/annotated_tree.h"

#include "tools/cli/temporary.h"

#include <errno.h>
#include <sys/stat.h>

static bool is_same_file(const char *one, const char *other)
{
	struct stat first, second;
	return other && stat(one, &first) == 0 && stat(other, &second) == 0 &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool annotated_file_write(const char *directory, Annotator *annotator, const Listing *listing,
			  const char *text, GError **error)
{
	const char *source = listing_line(listing, 0)->file;
	g_autofree char *rooted = g_canonicalize_filename(source, "/");
	g_autofree char *path = g_build_filename(directory, rooted, NULL);
	const SourceFile *found = sources_get(annotator_sources(annotator), source);
	if (is_same_file(path, source) || is_same_file(path, found->path)) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
			    "%s is the source itself: choose another directory", path);
		return false;
	}
	g_autofree char *parent = g_path_get_dirname(path);
	if (g_mkdir_with_parents(parent, 0777) != 0) {
		g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
			    "cannot make %s: %s", parent, g_strerror(errno));
		return false;
	}
	g_auto(SignalDelay) delay G_GNUC_UNUSED = signal_delay_begin();
	/* Debug info can name any file, so the copy gets the source's permissions. */
	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT,
					found->mode | S_IWUSR, error);
}
