/* What one service did in one stretch of time, by function, and what changed between two. */
#pragma once

#include "tools/views/explain/inquiry.h"

typedef struct Window Window;

/* Of the scope's first event, and of that only waits of the kind `wait`, unless that is WAIT_NONE.
 */
Window *window_read(const Inquiry *inquiry, SampleChoice choice, WaitReason wait, GError **error);
void window_free(Window *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Window, window_free)

/* With all that it calls. Rates are of weight a second. */
typedef struct {
	const char *function; /* NULL for all of the service; else it lasts as long as `during` */
	double rate, usual;
	double total;	 /* its weight */
	bool is_certain; /* far more than the noise of sampling */
	bool is_own;	 /* the function is of the program's own code */
} FunctionChange;

/* That of the innermost function of the program's own code that accounts for the largest rise. */
FunctionChange window_find_rise(const Window *during, const Window *before);
/* The same, against a time when nothing ran. */
FunctionChange window_find_bulk(const Window *window);
FunctionChange window_total_change(const Window *during, const Window *before);

/* Of the rows whose stacks have `function`, or of all for NULL. Strings last as long as `window`.
 */
typedef struct {
	unsigned thread_count;
	/* Each is that of most of their weight, or else NULL. */
	const char *program, *waker, *waker_symbol;
	uint32_t waker_pid; /* or UNKNOWN_ID */
	bool waker_is_other_program;
} Participants;

Participants window_participants(const Window *window, const char *function);
