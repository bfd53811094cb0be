/* Which of the fleet's samples are asked for. It owns nothing. */
#pragma once

#include "libsample/store/header.h"
#include "tools/profile/selection.h"

typedef struct {
	const Selection *selection; /* all but its range of time */
	int64_t since, until;	    /* as a selection's. They are widened to whole minutes. */
	char *const *hosts;	    /* globs, of which one must match; NULL for all */
	char *const *labels;	    /* a sample must have each; may be NULL */
} Question;

/* The question's range in seconds, widened to whole minutes. */
TimeRange question_seconds(const Question *question);

/* " AND ..." for each of the question's labels. */
void question_append_labels(const Question *question, GString *sql);
