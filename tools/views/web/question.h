/* A request that has passed its checks, and the functions that answer one, each in its own file. */
#pragma once

#include "tools/views/web/site.h"

#include <stdio.h>

typedef struct {
	const Site *site;
	const char *name; /* the last part of its path */
	const GPtrArray *flags;
	const ProgressCallback *on_progress; /* cancels once nobody waits for the answer */
} Question;

/*
 * The site's `place` and then the question's flags, in a list that borrows them and ends in NULL.
 */
GPtrArray *question_arguments(const Question *question);
/* Parses the arguments as selection flags and those of `table`. Fails with a usage error. */
SelectOptions *question_parse(const Question *question, const struct poptOption *table,
			      GError **error);
/*
 * Asks the store, and puts the filters as text in the profile's origin, and damage in its remarks.
 */
Profile *question_ask(const Question *question, QueryStore *store, const SelectOptions *options,
		      const Query *query, GError **error);

/*
 * Writes the body of a response, which is dropped on failure. The types in the page's server.js
 * give the fields.
 */
typedef bool Answer(const Question *question, FILE *out, GError **error);

Answer command_answer; /* the JSON of the command of that name */
Answer start_answer;   /* what is held now, and what the command line chose */
Answer track_answer;   /* one event or vital sign over time, stacked by a key */
Answer profile_answer; /* the page that `tally export` or `tally diff` would write */
Answer listing_answer; /* a function's source or assembly */
