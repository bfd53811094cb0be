/* A table for programs, as JSON or CSV, written a row at a time so that it may be of any length. */
#pragma once

#include "tools/cli/format.h"
#include "tools/cli/json.h"

typedef struct RowWriter RowWriter;

/*
 * JSON is the fields of `head` (from json_document_new(); NULL for an empty such document) and then
 * "rows". CSV is a line of `fields` and those fields of each row: null is empty, and text that a
 * spreadsheet would run as a formula gets an apostrophe before it. `fields` ends in NULL.
 */
RowWriter *row_writer_open(FILE *out, Format format, json_object *head, const char *const *fields);
void row_writer_close(RowWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowWriter, row_writer_close)

/* Writes `row`, a JSON object, and drops the caller's reference to it. */
void row_writer_add(RowWriter *writer, json_object *row);
