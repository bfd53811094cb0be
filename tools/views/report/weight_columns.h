/* Weights as columns of a table for people, and as fields for programs. */
#pragma once

#include "tools/cli/json.h"
#include "tools/cli/text_table.h"
#include "tools/profile/profile.h"

/* Two columns, a share and an amount. `heading` goes over the share. */
void share_columns_add(TextTable *table, const char *heading, const ProfileEvent *event);
void share_cells_add(TextTable *table, uint64_t value, uint64_t whole, const ProfileEvent *event);
/* The share alone. */
void share_cell_add(TextTable *table, uint64_t value, uint64_t whole);

/* A bar that fills `fraction`, from 0 to 1, of `width` columns. The caller frees it. */
char *bar_text(double fraction, unsigned width);

/* "samples", "value" and "percent". */
void weight_set_fields(json_object *row, Weight weight, uint64_t whole);
/* The same, each after "self_". */
void weight_set_self_fields(json_object *row, Weight weight, uint64_t whole);

#define WEIGHT_FIELDS "samples", "value", "percent"
#define SELF_FIELDS "self_samples", "self_value", "self_percent"

bool event_is_time(const ProfileEvent *event);

/* The total that the event would have without --focus and --ignore. */
uint64_t event_whole(const ProfileEvent *event);
/* These add a share of event_whole(), but only if --focus or --ignore left something out. */
void whole_column_add(TextTable *table, const ProfileEvent *event);
void whole_cell_add(TextTable *table, const ProfileEvent *event, uint64_t value);
void whole_set_field(json_object *row, const ProfileEvent *event, uint64_t value);

/* The length of the longest wait, which is unknown if it is 0. */
void longest_cell_add(TextTable *table, uint32_t longest_ms);
