/* The flame graph page: one file that needs no network. Its script and style are in page/. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

/* The detail that the page can show. It makes do with less: without times, it has no timeline. */
#define HTML_DETAIL                                                                   \
	{                                                                             \
		.flags = HTML_DIFF_FLAGS | DETAIL_INLINES | DETAIL_PID | DETAIL_TID | \
			 DETAIL_SERVICE | DETAIL_FOR_PEOPLE,                          \
		.most_buckets = 500                                                   \
	}
#define HTML_DIFF_FLAGS (DETAIL_STACKS | DETAIL_COMM | DETAIL_EXECUTABLE | DETAIL_WAIT)

/* A page that would pass 5 MB is drawn from a subsample, or under DETAIL_EXACT refused. */
bool html_write(Profile *profile, FILE *out, GError **error);

/* Writes the page without a profile. Its script then asks the server that it came from. */
void html_write_served(FILE *out);
/* A page's content security policy. To be freed. */
char *html_policy(bool is_served);

typedef struct {
	Profile *profile;
	uint32_t event; /* the one that is shown, or NO_INDEX for all */
	double scale;	/* the factor for its values that makes the sides comparable */
} HtmlSide;

/*
 * Each verdict is "significant", "unproven" for a change that is only beyond the error of sampling,
 * or "noise". The tables map the name of a symbol to its verdict.
 */
typedef struct {
	const char *total;
	GHashTable *self, *inclusive;
} HtmlVerdicts;

/* Writes a page that compares one event of each side. `warnings` are sentences. */
bool html_write_diff(HtmlSide before, HtmlSide after, const HtmlVerdicts *verdicts,
		     const GPtrArray *warnings, FILE *out, GError **error);
