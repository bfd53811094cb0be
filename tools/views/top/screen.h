/* The terminal while top has it: drawing, and waiting for keys. */
#pragma once

#include "tools/cli/fit.h"
#include "tools/views/top/sheet.h"

/* What screen_wait() gives besides characters. */
enum {
	INPUT_NONE = 0, /* the time is up, or the window has a new size */
	INPUT_QUIT = -1,
	INPUT_UP = -2,
	INPUT_DOWN = -3,
	INPUT_PAGE_UP = -4,
	INPUT_PAGE_DOWN = -5,
	INPUT_HOME = -6,
	INPUT_END = -7,
	INPUT_LEFT = -8,
	INPUT_RIGHT = -9,
	INPUT_BACKSPACE = -10,
	INPUT_ENTER = '\n',
	INPUT_ESCAPE = 27,
};

/* What one drawing of the screen shows. All of its text is untrusted. */
typedef struct {
	const char *title;
	const char *state;	 /* at the right of the title, or NULL */
	const char *breadcrumbs; /* how the reader came to this view */
	const char *prompt;	 /* shown with the cursor in place of `keys`, or NULL */
	const char *const *keys; /* a key and its meaning, over and over, and then NULL */
	const char *const *help; /* lines shown in place of the sheet, or NULL */
	const Sheet *sheet;
	Cut cut;
	guint chosen, first; /* rows of the sheet */
} ScreenContent;

typedef struct Screen Screen;

/* From here on, the signals that would end the program arrive as INPUT_QUIT. */
Screen *screen_open(GError **error);
void screen_close(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_close)

/* How many rows of a sheet fit: at least one. */
guint screen_room(const Screen *screen);
void screen_draw(Screen *screen, const ScreenContent *content);

/* Gives a character or an INPUT_ value, waiting until `deadline`, a g_get_monotonic_time(). */
int screen_wait(Screen *screen, int64_t deadline);
