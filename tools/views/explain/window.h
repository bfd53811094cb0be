/* What one service did in one range of time, by function, and what changed between two ranges. */
#pragma once

#include "tools/views/explain/inquiry.h"

typedef struct Window Window;

/* Reads the first event of `choice`. Unless `wait` is WAIT_NONE, only waits of that kind count. */
Window *window_read(const Inquiry *inquiry, SampleChoice choice, WaitReason wait, GError **error);
void window_free(Window *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Window, window_free)

/* How a function changed, with all that it calls. Rates are of weight a second. */
typedef struct {
	const char *function; /* NULL for all of the service; else it lasts as long as `during` */
	double rate, usual;
	double total;	 /* its weight */
	bool is_certain; /* far more than the noise of sampling */
	bool is_own;	 /* the function is of the program's own code */
} FunctionChange;

/* Finds the innermost function that accounts for the largest rise, preferring the program's own. */
FunctionChange window_find_rise(const Window *during, const Window *before);
/* The same against a time when nothing ran, which finds the function with most of the weight. */
FunctionChange window_find_bulk(const Window *window);
FunctionChange window_total_change(const Window *during, const Window *before);

/* Who took part in some of a window's rows. The strings last as long as the window. */
typedef struct {
	unsigned thread_count;
	/* Each is the value that most of the rows' weight has, or else NULL. */
	const char *program, *waker, *waker_symbol;
	uint32_t waker_pid; /* or UNKNOWN_ID */
	bool waker_is_other_program;
} Participants;

/* Looks at the rows whose stacks have `function`, or at all rows if it is NULL. */
Participants window_participants(const Window *window, const char *function);
