/* The known names that are closest to a mistyped one. */
#pragma once

#include "libevents/parse/draft.h"

enum {
	NEAREST_COUNT = 3
};

/* Start with { .typed = TEXT }. */
typedef struct {
	const char *typed;
	size_t count;
	struct {
		size_t distance;
		char name[EVENT_WORD_SIZE];
	} best[NEAREST_COUNT];
} Nearest;

void nearest_offer(Nearest *nearest, const char *name);

/* "there is no WHAT 'typed'" and the names offered, or `advice` if none was close. Always false. */
bool nearest_fail(const Nearest *nearest, TallyError *error, const char *what, const char *advice);
