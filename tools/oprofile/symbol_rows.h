/* A profile's samples by application and symbol, where an image's unnamed code is one symbol. */
#pragma once

#include "tools/oprofile/old_report.h"

/* Its strings belong to the profile. */
typedef struct {
	const char *application, *image, *name;
	const char *file; /* NULL when unknown */
	uint32_t line;
	uint64_t address;
	GHashTable *details; /* a SymbolRow for each sampled address; NULL unless asked for */
	uint64_t counts[];   /* for each class */
} SymbolRow;

typedef struct {
	const OldReport *report;
	Profile *profile;
	bool by_application;
	Classes classes;
	GPtrArray *rows;
	GHashTable *index;
	const char **image_paths;
	uint64_t *totals; /* for each class */
} SymbolRows;

/* Makes a row for each symbol that has samples and that the report's options allow. */
SymbolRows *symbol_rows_new(const OldReport *report, Profile *profile, bool by_application);
void symbol_rows_free(SymbolRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolRows, symbol_rows_free)

/* Adds the row if need be. NULL for a symbol that the options leave out. */
SymbolRow *symbol_rows_get(SymbolRows *rows, const char *application, uint32_t function);
/* Adds a row with no samples, for a symbol of another profile, which must outlive `rows`. */
SymbolRow *symbol_rows_add_absent(SymbolRows *rows, const SymbolRow *like);
/* The row of the same application, image and name, or NULL. */
SymbolRow *symbol_rows_find(const SymbolRows *rows, const SymbolRow *like);

/* Sorts the rows as the report asks. */
void symbol_rows_sort(SymbolRows *rows);
/* Whether any of its counts reaches the report's threshold. */
bool symbol_rows_shows(const SymbolRows *rows, const SymbolRow *row);
/* A row's details, in the order of their addresses. */
GList *symbol_row_details(const SymbolRow *row);

/* What OProfile calls a row's application: its program, or its image where there is none. */
const char *application_of(const OldReport *report, const Profile *profile, const ProfileRow *row,
			   const char *image_path);
