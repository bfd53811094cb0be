/*
 * The ends of paths, by which the two sides' files are matched, since a rebuild may lie in another
 * directory. An end is the last part, or as many parts as it takes to tell apart the paths of one
 * side that share their last part.
 */
#pragma once

#include <glib.h>

typedef struct PathTails PathTails;

PathTails *path_tails_new(void);
void path_tails_free(PathTails *tails);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathTails, path_tails_free)

/* `paths` are all those of one side, and outlive `tails`. It reorders them. */
void path_tails_add_side(PathTails *tails, GPtrArray *paths);
/* Gives the end of `path` to match by, as a pointer into `path`. */
const char *path_tails_get(const PathTails *tails, const char *path);
