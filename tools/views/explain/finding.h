/* One thing that was unusual, and how findings are shown. */
#pragma once

#include "libsample/store/header.h"
#include "tools/cli/format.h"

#include <stdio.h>

typedef struct {
	const char *kind; /* "cpu", "wait", "memory", or one of the log's */
	TimeRange when;
	bool goes_on;  /* to the end of what was read */
	char *service; /* may be NULL, as may `symbol` */
	char *symbol;
	char *sentence; /* who and how much */
	char *command;	/* a tally command that shows the evidence */
	double importance;
	double rate;	     /* of `symbol` meanwhile, as weight a second; 0 when unknown */
	bool is_of_own_code; /* the symbol is the program's, and no library's */
	bool is_of_victim;   /* it waited for a CPU, or for another program */
} Finding;

/* An array of Finding, which frees their strings. */
GArray *findings_new(void);

typedef struct {
	GArray *findings; /* the most important first */
	GPtrArray *notes; /* sentences on what could not be judged */
	TimeRange range;  /* the time that was judged */
} Explanation;

void explanation_clear(Explanation *explanation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Explanation, explanation_clear)

void explanation_write(const Explanation *explanation, Format format, FILE *out);
