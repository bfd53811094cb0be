/* A temporary directory in which every file is a link to the input. */
#pragma once

#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
	char *path;
	int fd;
	const char *const *directories, *const *files;
} LinkTree;

/* Both lists end in NULL, and parents come first. `missing` has a bit for each file to leave out.
 */
static inline LinkTree link_tree(const FuzzFile *input, const char *const *directories,
				 const char *const *files, unsigned missing)
{
	char *path = g_dir_make_tmp("tally-fuzz-XXXXXX", NULL);
	int fd = open(path, O_PATH);
	for (size_t i = 0; directories[i]; i++)
		g_assert_no_errno(mkdirat(fd, directories[i], 0700));
	for (size_t i = 0; files[i]; i++)
		if (!(missing & 1U << i))
			g_assert_no_errno(symlinkat(input->path, fd, files[i]));
	return (LinkTree){ path, fd, directories, files };
}

static inline void link_tree_remove(LinkTree *tree)
{
	for (size_t i = 0; tree->files[i]; i++)
		unlinkat(tree->fd, tree->files[i], 0);
	for (size_t i = g_strv_length((char **)tree->directories); i-- > 0;)
		unlinkat(tree->fd, tree->directories[i], AT_REMOVEDIR);
	close(tree->fd);
	rmdir(tree->path);
	g_free(tree->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LinkTree, link_tree_remove)
