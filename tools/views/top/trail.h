/* The views that the reader has gone through in top, and how keys move among them. */
#pragma once

#include "tools/views/top/screen.h"

typedef struct {
	TopView view;
	Sheet *sheet; /* NULL until it is first made */
	guint chosen, first;
	bool follows; /* the reader has picked a row, so the cursor stays with its subject */
} TrailStep;

typedef struct {
	GPtrArray *steps; /* of TrailStep; the last is on the screen */
	bool typing;	  /* a filter */
} Trail;

/* What a key calls for. */
typedef enum {
	NEED_DRAWING,
	NEED_SHEET,   /* from the same profile */
	NEED_PROFILE, /* with other detail, or of another process */
} Need;

Trail trail_start(void);
void trail_end(Trail *trail);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trail, trail_end)

TrailStep *trail_step(const Trail *trail);

/* The process or service that was entered on the way here, or NULL. */
const Subject *trail_process(const Trail *trail);

/* "Processes > make 412 > callers of memcpy", to be freed. */
char *trail_describe(const Trail *trail);

/* `room` is how many rows are in sight. */
Need trail_press(Trail *trail, int input, guint room);

/* Takes `sheet`. */
void trail_step_set_sheet(TrailStep *step, Sheet *sheet, guint room);
/* Brings the chosen row into sight. */
void trail_step_scroll(TrailStep *step, guint room);
