#include "tools/views/top/screen.h"

#include "tools/cli/printable.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
	TITLE_LINE,
	BREADCRUMB_LINE,
	HEADING_LINE,
	FIRST_ROW_LINE
};

enum {
	ESCAPE_MILLISECONDS = 25,
	ASCII_DELETE = 127
};

struct Screen {
	SCREEN *terminal;
	WINDOW *window;
	int signals;
};

static void start_colours(void)
{
	if (!has_colors() || *(g_getenv("NO_COLOR") ?: ""))
		return;
	start_color();
	use_default_colors();
	init_pair(STYLE_RED, COLOR_RED, -1);
	init_pair(STYLE_YELLOW, COLOR_YELLOW, -1);
	init_pair(STYLE_GREEN, COLOR_GREEN, -1);
	init_pair(STYLE_CYAN, COLOR_CYAN, -1);
}

static int watch_signals(void)
{
	const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH };
	sigset_t set;
	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		sigaddset(&set, numbers[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

Screen *screen_open(GError **error)
{
	SCREEN *terminal = NULL;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		g_set_error(
			error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
			"it needs a terminal\nFor a script, use tally report with --since '10s ago'.");
	else if (!(terminal = newterm(NULL, stdout, stdin)))
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
			    "the terminal type '%s' is unknown here\nTry TERM=xterm-256color.",
			    g_getenv("TERM") ?: "");
	if (!terminal)
		return NULL;
	Screen *screen = g_new(Screen, 1);
	*screen = (Screen){ terminal, stdscr, watch_signals() };
	cbreak();
	noecho();
	keypad(screen->window, true);
	nodelay(screen->window, true);
	set_escdelay(ESCAPE_MILLISECONDS);
	start_colours();
	return screen;
}

void screen_close(Screen *screen)
{
	endwin();
	delscreen(screen->terminal);
	close(screen->signals);
	g_free(screen);
}

guint screen_room(const Screen *screen)
{
	return MAX(getmaxy(screen->window) - FIRST_ROW_LINE - 1, 1);
}

static attr_t attributes_of(Style style)
{
	if (style == STYLE_BOLD || style == STYLE_DIM)
		return style == STYLE_BOLD ? A_BOLD : A_DIM;
	return COLOR_PAIR(style);
}

/* Writes what fits of `text` from `*column` on, and advances `*column` past it. */
static void put(WINDOW *window, int line, int *column, attr_t attributes, const char *text, Cut cut)
{
	int room = getmaxx(window) - *column;
	if (room <= 0)
		return;
	g_autofree char *printable = text_as_printable(text);
	g_autofree char *fitted = text_fit(printable, room, cut);
	wattrset(window, attributes);
	mvwaddnstr(window, line, *column, fitted, text_fitting_length(fitted, room));
	*column += text_width(fitted);
}

/* `over`, unless it is A_NORMAL, takes the place of the row's own styles, across the screen. */
static void put_row(WINDOW *window, int line, const Row *row, attr_t over, Cut cut)
{
	mvwhline(window, line, 0, ' ' | over, getmaxx(window));
	int column = 0;
	const Span *spans[] = { &row->figures, &row->place, &row->code };
	for (size_t i = 0; i < G_N_ELEMENTS(spans); i++)
		put(window, line, &column, over ?: attributes_of(spans[i]->style), spans[i]->text,
		    spans[i] == &row->code ? cut : CUT_NEVER);
}

static void put_sheet(const Screen *screen, const ScreenContent *content)
{
	const GArray *rows = content->sheet->rows;
	if (rows->len < 2) {
		put(screen->window, FIRST_ROW_LINE, &(int){ 2 }, A_NORMAL,
		    content->sheet->empty_message, CUT_END);
		return;
	}
	put_row(screen->window, HEADING_LINE, &g_array_index(rows, Row, 0), A_BOLD | A_UNDERLINE,
		CUT_END);
	guint end = MIN(rows->len, content->first + screen_room(screen));
	for (guint i = content->first; i < end; i++)
		put_row(screen->window, FIRST_ROW_LINE + i - content->first,
			&g_array_index(rows, Row, i), i == content->chosen ? A_REVERSE : A_NORMAL,
			content->cut);
}

static void put_title(WINDOW *window, const ScreenContent *content)
{
	mvwhline(window, TITLE_LINE, 0, ' ' | A_REVERSE, getmaxx(window));
	int column = 0;
	put(window, TITLE_LINE, &column, A_REVERSE | A_BOLD, " tally top  ", CUT_NEVER);
	put(window, TITLE_LINE, &column, A_REVERSE, content->title, CUT_END);
	put(window, BREADCRUMB_LINE, &(int){ 1 }, attributes_of(STYLE_CYAN), content->breadcrumbs,
	    CUT_START);
	if (!content->state)
		return;
	g_autofree char *state = g_strdup_printf(" %s ", content->state);
	column = MAX(getmaxx(window) - (int)text_width(state), 0);
	put(window, TITLE_LINE, &column, A_REVERSE | A_BOLD | attributes_of(STYLE_YELLOW), state,
	    CUT_END);
}

static void put_footer(WINDOW *window, const ScreenContent *content)
{
	int line = getmaxy(window) - 1, column = 1;
	wmove(window, line, 0);
	wclrtoeol(window);
	curs_set(content->prompt != NULL);
	if (content->prompt) {
		put(window, line, &column, A_BOLD, content->prompt, CUT_START);
		return;
	}
	for (const char *const *key = content->keys; *key; key += 2) {
		if (column + (int)(text_width(key[0]) + 1 + text_width(key[1])) > getmaxx(window))
			break;
		put(window, line, &column, A_BOLD | attributes_of(STYLE_CYAN), key[0], CUT_NEVER);
		column++;
		put(window, line, &column, A_NORMAL, key[1], CUT_NEVER);
		column += 2;
	}
}

void screen_draw(Screen *screen, const ScreenContent *content)
{
	werase(screen->window);
	put_title(screen->window, content);
	for (int i = 0; content->help && content->help[i]; i++)
		put(screen->window, FIRST_ROW_LINE + i, &(int){ 2 }, A_NORMAL, content->help[i],
		    CUT_END);
	if (!content->help)
		put_sheet(screen, content);
	put_footer(screen->window, content);
	wrefresh(screen->window);
}

static int read_key(WINDOW *window)
{
	static const struct {
		int key, input;
	} keys[] = {
		{ KEY_UP, INPUT_UP },	      { KEY_DOWN, INPUT_DOWN },
		{ KEY_PPAGE, INPUT_PAGE_UP }, { KEY_NPAGE, INPUT_PAGE_DOWN },
		{ KEY_HOME, INPUT_HOME },     { KEY_END, INPUT_END },
		{ KEY_LEFT, INPUT_LEFT },     { KEY_RIGHT, INPUT_RIGHT },
		{ KEY_ENTER, INPUT_ENTER },   { KEY_BACKSPACE, INPUT_BACKSPACE },
		{ '\b', INPUT_BACKSPACE },    { ASCII_DELETE, INPUT_BACKSPACE },
	};
	int key = wgetch(window);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (keys[i].key == key)
			return keys[i].input;
	return key == ERR || key > UCHAR_MAX ? INPUT_NONE : key;
}

static int take_signal(Screen *screen)
{
	struct signalfd_siginfo signal;
	if (read(screen->signals, &signal, sizeof signal) < 0 || signal.ssi_signo != SIGWINCH)
		return INPUT_QUIT;
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		resize_term(size.ws_row, size.ws_col);
	clearok(screen->window, true);
	return INPUT_NONE;
}

int screen_wait(Screen *screen, int64_t deadline)
{
	/* ncurses may hold keys that it read while looking for the end of a sequence. */
	int key = read_key(screen->window);
	if (key != INPUT_NONE)
		return key;
	struct pollfd sources[] = { { .fd = screen->signals, .events = POLLIN },
				    { .fd = STDIN_FILENO, .events = POLLIN } };
	int64_t left = (deadline - g_get_monotonic_time()) / 1000 + 1;
	poll(sources, G_N_ELEMENTS(sources), CLAMP(left, 0, INT_MAX));
	if (sources[0].revents)
		return take_signal(screen);
	return sources[1].revents & (POLLHUP | POLLERR) ? INPUT_QUIT : read_key(screen->window);
}
