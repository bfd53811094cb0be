#include "tools/views/top/top.h"

#include "libsample/control/control.h"
#include "tools/cli/amount.h"
#include "tools/cli/fit.h"
#include "tools/views/top/view_stack.h"

enum {
	/* After a slow reading top rests this many times as long, to stay out of its own list. */
	REST_FACTOR = 4,
	FIRST_SAMPLES_US = 250000, /* how often it looks while it has nothing to show */
	NS_PER_US = 1000,
};

static const char *const help[] = {
	"Up, Down, PgUp, PgDn, Home, End   choose a row",
	"Enter or Right   go into it: a function's callers, or a process's functions",
	"c                the callers of the function",
	"e                what it calls",
	"a                its code, annotated",
	"Esc or Left      go back",
	"Tab              switch between functions and processes",
	"v                switch between functions and services",
	"s                sort by self, total or name; in code: source, assembly or both",
	"n                in code, the next line with samples",
	"/                filter by name or image",
	"Space or p       pause; every view still works",
	"q                quit",
	"",
	"Self is the time in a function itself. Total includes all that it calls.",
	NULL,
};

static const char *const *const keys_by_view[] = {
	[VIEW_FUNCTIONS] =
		(const char *const[]){ "q",	"quit",	    "?",   "help",	"Enter", "callers",
				       "a",	"annotate", "/",   "filter",	"s",	 "sort",
				       "Space", "pause",    "Tab", "processes", "v",	 "services",
				       "e",	"callees",  NULL },
	[VIEW_PROCESSES] = (const char *const[]){ "q", "quit", "?", "help", "Enter",
						  "its functions", "/", "filter", "s", "sort",
						  "Space", "pause", "Tab", "functions", NULL },
	[VIEW_SERVICES] = (const char *const[]){ "q", "quit", "?", "help", "Enter", "its functions",
						 "/", "filter", "s", "sort", "Space", "pause", "v",
						 "functions", NULL },
	[VIEW_CALLERS] =
		(const char *const[]){ "q", "quit", "?", "help", "Esc", "back", "Enter", "callers",
				       "e", "callees", "a", "annotate", "Space", "pause", NULL },
	[VIEW_CALLEES] =
		(const char *const[]){ "q", "quit", "?", "help", "Esc", "back", "Enter", "callees",
				       "c", "callers", "a", "annotate", "Space", "pause", NULL },
	[VIEW_CODE] = (const char *const[]){ "q", "quit", "?", "help", "Esc", "back", "s",
					     "source/assembly", "n", "next hot line", "Space",
					     "pause", "c", "callers", NULL },
};

typedef struct {
	const TopOptions *options;
	Screen *screen;
	ViewStack stack;
	Profile *profile;     /* NULL when the last reading failed */
	GError *problem;      /* why it failed */
	int64_t since, until; /* the window, in ns since the epoch */
	int64_t next_reading; /* as g_get_monotonic_time() counts */
	bool paused, ended, helping;
} Top;

static void top_clear(Top *top)
{
	view_stack_end(&top->stack);
	g_clear_pointer(&top->profile, profile_free);
	g_clear_error(&top->problem);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Top, top_clear)

static void make_sheet(Top *top)
{
	OpenView *current = view_stack_current(&top->stack);
	Sheet *sheet = sheet_new(top->profile, &current->view, top->options->paths);
	if (top->problem)
		sheet->empty_message = top->problem->message;
	open_view_set_sheet(current, sheet, screen_room(top->screen));
}

static void read_window(Top *top)
{
	int64_t started = g_get_monotonic_time();
	Query query = select_options_query(top->options->select,
					   top_view_detail(&view_stack_current(&top->stack)->view));
	query.selection.since = top->since;
	query.selection.until = top->until;
	g_autoptr(GArray) one_pid = g_array_new(false, false, sizeof(uint32_t));
	const Subject *process = view_stack_process(&top->stack);
	char *one_service[] = { process ? process->name : NULL, NULL };
	if (process && process->is_service)
		query.selection.services = one_service;
	else if (process)
		query.selection.pids = g_array_append_val(one_pid, process->pid);

	g_clear_pointer(&top->profile, profile_free);
	g_clear_error(&top->problem);
	top->profile = query_store_ask(top->options->store, &query, NULL, &top->problem);
	make_sheet(top);
	int64_t now = g_get_monotonic_time();
	bool is_empty = !top->profile || top->profile->row_count == 0;
	int64_t interval = top->options->interval / NS_PER_US;
	if (is_empty && top->options->recording)
		interval = MIN(interval, FIRST_SAMPLES_US);
	top->next_reading = now + MAX(interval, REST_FACTOR * (now - started));
}

static bool advance(Top *top, GError **error)
{
	g_autoptr(GError) failure = NULL;
	if (top->options->recording)
		top->ended = !own_recording_is_running(top->options->recording, &failure);
	else if (query_store_path(top->options->store))
		control_flush(query_store_path(top->options->store), NULL);
	if (failure) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	top->until = g_get_real_time() * NS_PER_US;
	top->since = top->until - top->options->window;
	read_window(top);
	/* Until the next refresh, other views show these samples and none that are written late. */
	if (top->profile && top->profile->end)
		top->until = MIN(top->until, top->profile->end);
	return true;
}

static char *describe_window(const Top *top)
{
	const Profile *profile = top->profile;
	const char *dot = text_glyph(" · ", ", ");
	GString *text = g_string_new(top->options->target);
	if (!profile || profile->row_count == 0)
		return g_string_free(text, false);

	const ProfileEvent *event = &profile->events[0];
	int64_t span = profile->end - profile->start;
	g_string_append_printf(text, "%slast %s%s", dot, amount_time(span).text, dot);
	if (g_str_equal(event->name, "cpu-clock"))
		g_string_append_printf(text, "%.0f%% CPU", percent_of(event->total.value, span));
	else
		g_string_append_printf(text, "%s %s",
				       amount_of(event->total.value, event->unit).text,
				       event->name);
	g_string_append_printf(text, "%s%s samples", dot, amount_count(event->total.samples).text);
	if (profile->coverage.lost)
		g_string_append_printf(text, ", %s lost",
				       amount_count(profile->coverage.lost).text);
	return g_string_free(text, false);
}

static void draw(Top *top)
{
	OpenView *current = view_stack_current(&top->stack);
	open_view_scroll(current, screen_room(top->screen));
	g_autofree char *title = describe_window(top);
	g_autofree char *breadcrumbs = view_stack_describe(&top->stack);
	g_autofree char *prompt = g_strconcat("Filter: ", current->view.filter->str, NULL);
	const char *state = top->ended ? "ENDED" : top->paused ? "PAUSED" : NULL;
	screen_draw(top->screen,
		    &(ScreenContent){ .title = title,
				      .state = state,
				      .breadcrumbs = top->helping ? "Any key closes this help"
								  : breadcrumbs,
				      .prompt = top->stack.typing ? prompt : NULL,
				      .keys = keys_by_view[current->view.kind],
				      .help = top->helping ? help : NULL,
				      .sheet = current->sheet,
				      .cut = current->view.kind == VIEW_CODE ? CUT_END : CUT_SYMBOL,
				      .chosen = current->chosen,
				      .first = current->first });
}

static void press(Top *top, int input)
{
	bool is_command = !top->stack.typing;
	if (top->helping || (is_command && (input == '?' || input == 'h'))) {
		top->helping = !top->helping;
	} else if (is_command && (input == ' ' || input == 'p')) {
		top->paused = !top->paused;
	} else {
		Refresh refresh = view_stack_press(&top->stack, input, screen_room(top->screen));
		if (refresh == REFRESH_PROFILE)
			read_window(top);
		else if (refresh == REFRESH_SHEET)
			make_sheet(top);
	}
}

bool top_run(Screen *screen, const TopOptions *options, GError **error)
{
	g_auto(Top) top = { .options = options, .screen = screen, .stack = view_stack_start() };
	for (;;) {
		bool is_live = !top.paused && !top.ended;
		if (is_live && g_get_monotonic_time() >= top.next_reading && !advance(&top, error))
			return false;
		draw(&top);
		int input = screen_wait(screen, is_live ? top.next_reading : INT64_MAX);
		if (input == INPUT_QUIT || (input == 'q' && !top.stack.typing))
			return true;
		if (input != INPUT_NONE)
			press(&top, input);
	}
}
