/* A comparison as text, JSON, CSV or a page. */
#pragma once

#include "tools/cli/json.h"
#include "tools/cli/terminal.h"
#include "tools/views/diff/comparison.h"
#include "tools/views/report/cutoff.h"

#include <stdio.h>

/* The threshold is on a change, as a share of the larger total. */
void changes_write(const Comparison *comparison, Format format, Cutoff cutoff, FILE *out);

/* These two write the rows without the heading: as a table, or as CSV or JSON under `head`. */
void changes_print_table(const Comparison *comparison, Cutoff cutoff, Terminal *terminal);
void changes_write_rows(const Comparison *comparison, json_object *head, Format format,
			Cutoff cutoff, FILE *out);

/* Writes the HTML page, with the sentences of `notes` as its warnings. */
bool changes_write_page(const Comparison *comparison, const GPtrArray *notes, FILE *out,
			GError **error);
