/* The stack of views that the user has opened in top, and how keys move among them. */
#pragma once

#include "tools/views/top/screen.h"

typedef struct {
	TopView view;
	Sheet *sheet; /* NULL until it is first made */
	/* Rows of the sheet: the one under the cursor, and the first in sight. */
	guint chosen, first;
	bool follows; /* the reader has picked a row, so the cursor stays with its subject */
} OpenView;

typedef struct {
	GPtrArray *views; /* of OpenView; the last is on the screen */
	bool typing;	  /* keys go to the filter */
} ViewStack;

/* What must be redone after a key. */
typedef enum {
	REFRESH_DRAWING,
	REFRESH_SHEET,	 /* make the sheet again from the same profile */
	REFRESH_PROFILE, /* read a profile with other detail, or of another process */
} Refresh;

ViewStack view_stack_start(void);
void view_stack_end(ViewStack *stack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ViewStack, view_stack_end)

OpenView *view_stack_current(const ViewStack *stack);

/* The process or service that was entered on the way here, or NULL. */
const Subject *view_stack_process(const ViewStack *stack);

/* "Processes > Functions of make (412) > Callers of memcpy". The caller frees it. */
char *view_stack_describe(const ViewStack *stack);

/* `room` is how many rows are in sight. */
Refresh view_stack_press(ViewStack *stack, int input, guint room);

/* Owns `sheet` from now on, and frees the one before. */
void open_view_set_sheet(OpenView *current, Sheet *sheet, guint room);
/* Brings the chosen row into sight. */
void open_view_scroll(OpenView *current, guint room);
