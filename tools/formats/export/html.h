/* The flame graph page: one file that needs no network. Its script and style are in page/. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

/* What the page can show. It makes do with less: without time, for one, it has no strip. */
#define HTML_DETAIL                                                                           \
	{                                                                                     \
		.flags = DETAIL_STACKS | DETAIL_ADDRESSES | DETAIL_COMM | DETAIL_EXECUTABLE | \
			 DETAIL_PID,                                                          \
		.most_buckets = 500                                                           \
	}

bool html_write(Profile *profile, FILE *out, GError **error);

typedef struct {
	Profile *profile;
	double scale; /* for its values, to make the sides comparable */
} HtmlSide;

/* Compares the first event of `before` with its namesake. `warnings` are sentences. */
bool html_write_diff(HtmlSide before, HtmlSide after, const GPtrArray *warnings, FILE *out,
		     GError **error);
