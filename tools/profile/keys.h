/* What rows can be grouped by: the KEYs of --by. */
#pragma once

#include "tools/profile/profile.h"

typedef enum {
	KEY_SYMBOL,
	KEY_IMAGE,
	KEY_BUILD_ID,
	KEY_LINE,
	KEY_FILE,
	KEY_ADDRESS,
	KEY_PROCESS,
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_CPU,
	KEY_CGROUP,
	KEY_CONTAINER,
	KEY_WAIT,
	KEY_HOST,
	KEY_COUNT
} Key;

typedef struct {
	size_t count;
	Key keys[KEY_COUNT];
} Keys;

/* An interned string or a number. Equal values of one profile have equal bits. */
typedef union {
	const char *text; /* NULL when unknown */
	uint64_t number;  /* UNKNOWN_NUMBER when unknown */
} KeyValue;

#define UNKNOWN_NUMBER UINT64_MAX

/* Where `key` is among them, or -1. */
int keys_find(const Keys *keys, Key key);

/* Orders two lists of values, one for each key. They may be of different profiles. */
int keys_compare(const Keys *keys, const KeyValue *a, const KeyValue *b);

/* All that profile_group() needs, and no more. */
Detail keys_grouping_detail(const Keys *keys, bool inclusive);

/* A bit for each of them that is a property of a frame. */
unsigned keys_code_set(const Keys *keys);

const char *key_name(Key key);
bool key_is_number(Key key);
/* Whether it is a property of a frame, rather than of a row. */
bool key_is_code(Key key);

/* For a pid, tid or CPU, which may be UNKNOWN_ID. */
KeyValue key_value_of_id(uint32_t id);
KeyValue key_of_frame(Profile *profile, Key key, uint32_t frame);
/* Code is that of profile_row_frame(). */
KeyValue key_of_row(Profile *profile, Key key, const ProfileRow *row);
