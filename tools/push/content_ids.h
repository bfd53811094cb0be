/*
 * The hashes by which the server knows one sample file's frames and stacks. They come from the file
 * alone, never from debug info, so that a row has the same key however often it is sent.
 */
#pragma once

#include "libsample/store/tables.h"

typedef struct {
	uint64_t file;
	uint64_t *frames; /* by index in the tables */
	uint64_t *stacks; /* by node; 0 for the empty stack */
	size_t node_count;
} ContentIds;

/* `ids` starts as zeros. Call it again when the tables have grown. */
void content_ids_update(ContentIds *ids, const Header *header, const Tables *tables);
void content_ids_clear(ContentIds *ids);

/* These two mix a value into `hash`. A NULL `text` counts as the empty string. */
uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_text(uint64_t hash, const char *text);
