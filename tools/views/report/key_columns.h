/* The values of keys as columns of a table for people, and as fields for programs. */
#pragma once

#include "tools/cli/json.h"
#include "tools/cli/text_table.h"
#include "tools/profile/keys.h"

typedef struct KeyColumns KeyColumns;

/* Adds the columns to `table`. A file and its line share one. */
KeyColumns *key_columns_new(TextTable *table, const Keys *keys);
void key_columns_free(KeyColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeyColumns, key_columns_free)

/* Images are shown by their last part, unless that would confuse two of the profiles given here. */
void key_columns_add_images(KeyColumns *columns, const Profile *profile);

void key_columns_add_cells(KeyColumns *columns, const KeyValue *values);

/* One value as it stands in a table. To be freed. */
char *key_value_text(Key key, KeyValue value);

/* Sets a field of `row` for each key. If `values` is NULL, all are null. */
void keys_set_fields(json_object *row, const Keys *keys, const KeyValue *values);

/* The fields of a row: "event", the keys, and `rest`, which ends in NULL. */
GStrv keys_field_names(const Keys *keys, const char *const *rest);
