/* Finds and reads the source files that debug info names. */
#pragma once

#include "tools/cli/invoker.h"

#include <glib.h>
#include <popt.h>
#include <stdbool.h>
#include <stdint.h>

/* Where to look before the path itself. Each list ends in NULL, or is NULL. */
typedef struct {
	char **maps; /* "OLD=NEW": replaces the leading directories OLD */
	/*
	 * The path is tried under each of these, with fewer and fewer of its leading directories.
	 */
	char **directories;
	const Invoker *reader; /* whose rights files are read with; NULL for ours */
} SourcePaths;

enum {
	SOURCE_OPTION_TABLE_SIZE = 3
};

/* Fills in a table for POPT_ARG_INCLUDE_TABLE: --source-map and --source-dir. */
void source_paths_table(SourcePaths *paths, struct poptOption table[SOURCE_OPTION_TABLE_SIZE]);
/* Fails with a usage error. */
bool source_paths_check(const SourcePaths *paths, GError **error);
void source_paths_clear(SourcePaths *paths);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourcePaths, source_paths_clear)

typedef struct {
	char *path;    /* where it was found; NULL when it was not */
	char *problem; /* why it was not found */
	int64_t mtime;
	int mode; /* its permissions to read and write */
	char *text;
	GPtrArray *lines; /* into `text`, without their endings; empty when it was not found */
} SourceFile;

typedef struct Sources Sources;

/* `paths` may be NULL. */
Sources *sources_new(const SourcePaths *paths);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/* Never NULL. Each file is read once, and lives as long as `sources`. */
const SourceFile *sources_get(Sources *sources, const char *path);

/* `number` counts from 1. A line that the file does not have is empty. */
const char *source_file_line(const SourceFile *file, uint32_t number);
