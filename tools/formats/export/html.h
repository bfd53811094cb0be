/* The flame graph page: one file that needs no network. Its script and style are in page/. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

/* What the page can show. It makes do with less: without time, for one, it has no strip. */
#define HTML_DETAIL                                                                   \
	{                                                                             \
		.flags = HTML_DIFF_FLAGS | DETAIL_INLINES | DETAIL_PID | DETAIL_TID | \
			 DETAIL_SERVICE | DETAIL_FOR_PEOPLE,                          \
		.most_buckets = 500                                                   \
	}
#define HTML_DIFF_FLAGS (DETAIL_STACKS | DETAIL_COMM | DETAIL_EXECUTABLE | DETAIL_WAIT)

/* A page that would pass 5 MB is drawn from a subsample, or under DETAIL_EXACT refused. */
bool html_write(Profile *profile, FILE *out, GError **error);

/* The same page without a profile, which asks the server that it came from. */
void html_write_served(FILE *out);
/* A page's content security policy. To be freed. */
char *html_policy(bool is_served);

typedef struct {
	Profile *profile;
	uint32_t event; /* the one that is shown, or NO_INDEX for all */
	double scale;	/* for its values, to make the sides comparable */
} HtmlSide;

/*
 * Each is "significant", "unproven" for a change that is only beyond the error of sampling, or
 * "noise". The tables have them by the name of a symbol.
 */
typedef struct {
	const char *total;
	GHashTable *self, *inclusive;
} HtmlVerdicts;

/* Compares one event of each. `warnings` are sentences. */
bool html_write_diff(HtmlSide before, HtmlSide after, const HtmlVerdicts *verdicts,
		     const GPtrArray *warnings, FILE *out, GError **error);
