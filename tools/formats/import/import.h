/* One run of `tally import`: what the readers of each format are given, and what they share. */
#pragma once

#include "libsample/store/writer.h"
#include "tools/debuginfo/options.h"
#include "tools/formats/import/import_error.h"

#include <stdio.h>

typedef struct {
	DebugOptions debug; /* as debug_options_copy() gives them */
	char *kallsyms;	    /* of the kernel that was recorded */
	char *comm;	    /* for folded stacks that do not start with a thread's name */
	int append;
} ImportOptions;

typedef struct {
	const ImportOptions *options;
	const char *path;
	FILE *file; /* at its start; NULL for a directory */
	Session *session;
	GPtrArray *notes;
	GStringChunk *names; /* for the writer */
	WriterTotals totals;
} Import;

/* The images of the samples written must be made by named_image.h, or have no owner. */
Writer *import_writer_new(Import *import, const Header *header);
/* An importer's last step. `source` is a value of FACT_SOURCE. */
bool import_close_writer(Import *import, Writer *writer, const char *source, GError **error);

/* A sentence for the user on what is left out, told now and kept in the session. */
void import_note(Import *import, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Reads `path` ("-" for stdin) into the session at `directory`, which changes only on success.
 * Appends sentences for the user to `notes`.
 */
bool import_path(const char *path, const char *directory, const ImportOptions *options,
		 WriterTotals *totals, GPtrArray *notes, GError **error);
