/* The latest gaps in sampling, kept to be shown. Start with { 0 }. */
#pragma once

#include "libsample/store/header.h"

enum {
	GAPS_KEPT = 8
};

/* It owns the subjects. Oldest first. */
typedef struct {
	Gap gaps[GAPS_KEPT];
	size_t count;
} GapList;

/* Adds a copy of `gap`, or lengthens the gap that it continues. */
void gap_list_add(GapList *list, const Gap *gap);
void gap_list_clear(GapList *list);

/* Such as "the cgroup /a was gone". */
char *gap_describe_cause(const Gap *gap);
