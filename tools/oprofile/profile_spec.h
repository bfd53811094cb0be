/* OProfile's profile specifications: words such as image:ls or cpu:0,1 that choose samples. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	SPEC_BARE, /* a word without a tag: a program or a library */
	SPEC_IMAGE,
	SPEC_IMAGE_EXCLUDE,
	SPEC_LIB_IMAGE,
	SPEC_LIB_IMAGE_EXCLUDE,
	SPEC_SESSION,
	SPEC_SESSION_EXCLUDE,
	SPEC_ARCHIVE,
	SPEC_EVENT,
	SPEC_COUNT,
	SPEC_UNIT_MASK,
	SPEC_CPU,
	SPEC_TGID,
	SPEC_TID,
	SPEC_TAG_COUNT
} SpecTag;

/* For each tag, an array of strings or else of uint64_t. An empty one chooses everything. */
typedef struct {
	GPtrArray *words[SPEC_TAG_COUNT];
	GArray *numbers[SPEC_TAG_COUNT];
} ProfileSpec;

void profile_spec_free(ProfileSpec *spec);

/* An array of one ProfileSpec, or for `COMMON { A } { B }` of two. Fails with a usage error. */
GPtrArray *profile_specs_parse(char *const *words, GError **error);

/* The members of "a,b"; none for NULL. A comma after a backslash separates nothing. */
GStrv split_commas(const char *text);
