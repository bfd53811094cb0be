/* What the parts of one explanation share: where they ask, and about what. */
#pragma once

#include "tools/query/store.h"

/* With a shorter history, nothing can be called usual. */
#define LEAST_HISTORY (25 * NS_PER_SECOND)

typedef struct {
	QueryStore *store;
	const ProgressCallback *on_progress; /* may be NULL */
	Query query;			     /* the user's filters and accuracy */
	const char *place;		     /* flags for suggested commands, each after a space */
	TimeRange history;		     /* all that is looked at */
} Inquiry;

/* A choice among the inquiry's samples. */
typedef struct {
	const char *event;   /* NULL for the default events */
	const char *service; /* NULL for all */
	TimeRange range;
} SampleChoice;

/* Reads the chosen samples. Stacks may be estimated, unless the user's accuracy forbids that. */
Profile *inquiry_ask(const Inquiry *inquiry, SampleChoice choice, Detail detail, GError **error);

/* Gives "tally NAME" with the flags that select `choice`. The caller frees it. */
GString *inquiry_command(const Inquiry *inquiry, const char *name, SampleChoice choice);
/* Appends " FLAG VALUE", quoted for a shell, or nothing if `value` is NULL. */
void command_append_flag(GString *command, const char *flag, const char *value);
/* " --PREFIXsince T --PREFIXuntil T" */
void command_append_range(GString *command, const char *prefix, TimeRange range);
