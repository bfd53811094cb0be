/* The left-aligned columns of opreport's symbols. Which ones there are depends on the data. */
#pragma once

#include "tools/oprofile/symbol_rows.h"

typedef struct {
	const OldReport *report;
	FILE *out;
	uint32_t class_count;
	bool address, image, application, change;
	int address_digits;
	size_t padding; /* spaces to write before the next field */
} SymbolColumns;

/* One line. Each array has a member for each class. */
typedef struct {
	const SymbolRow *row; /* one without a name is a line of --details */
	const uint64_t *counts, *wholes;
	uint64_t *running;     /* the sums of the lines before; writing this one adds to them */
	const double *changes; /* in percent, or infinite; only for columns with `change` */
	bool indented;
	const char *suffix; /* of the name, or NULL */
} SymbolLine;

/* Chooses the columns for `rows`, and writes their heading unless the report has none. */
SymbolColumns symbol_columns_start(const SymbolRows *rows, bool change, FILE *out);
void symbol_columns_put(SymbolColumns *columns, const SymbolLine *line);
