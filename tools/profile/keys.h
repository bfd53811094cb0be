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
	KEY_SERVICE,
	KEY_USER,
	KEY_WAIT,
	KEY_WAKER,
	KEY_WAKER_SYMBOL,
	KEY_WAKER_PROCESS,
	KEY_WAKER_PID,
	KEY_WAKER_TID,
	KEY_HOST,
	KEY_NAMESPACE,
	KEY_DEFINITION,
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

/*
 * The keys for text output: `definition` is added to `symbol`, unless another key already says
 * where a function is.
 */
Keys keys_with_definitions(const Keys *keys);

/* The index of `key` in `keys`, or -1. */
int keys_find(const Keys *keys, Key key);

/* Orders two lists of values, one for each key. They may be of different profiles. */
int keys_compare(const Keys *keys, const KeyValue *a, const KeyValue *b);

/* All that profile_group() needs, and no more. */
Detail keys_grouping_detail(const Keys *keys, bool inclusive);

/* A bit, 1 << key, for each of the keys that is a property of a frame. */
unsigned keys_code_set(const Keys *keys);

const char *key_name(Key key);
bool key_is_number(Key key);
/* Whether the key is a property of a frame, rather than of a row. */
bool key_is_code(Key key);

/* For a pid, tid or CPU, which may be UNKNOWN_ID. */
KeyValue key_value_of_id(uint32_t id);
/* As a level: the frame as self time counts it, in its innermost line and its self symbol. */
#define SELF_LEVEL UINT32_MAX
/* `level` is an index into profile_frame_calls(), or SELF_LEVEL. */
KeyValue key_of_call(Profile *profile, Key key, uint32_t frame, uint32_t level);
/* Whether the inlined calls of a frame can differ in any of a keys_code_set(). */
bool key_set_tells_calls_apart(unsigned set);
/* A key that is a property of a frame is taken from profile_row_frame(). */
KeyValue key_of_row(Profile *profile, Key key, const ProfileRow *row);
