#include "tools/views/explain/log_findings.h"

#include "libsample/store/memory_events.h"
#include "tools/views/explain/window.h"
#include "tools/views/log/line_text.h"

#include <signal.h>

/* What comes this near to an end of the history may go on past it. */
#define EDGE (5 * NS_PER_SECOND)
/* How long before an OOM kill to look for what took the memory. */
#define GROWTH_TIME (300 * NS_PER_SECOND)

enum {
	/* Importance in seconds: of a crash or an OOM kill, and of any other kill. */
	FAILURE_WORTH = 600,
	KILL_WORTH = 10,
	FORKS_WORTH_A_SECOND = 500,
	ROUTINE_REPEATS = 3,
	NEIGHBOURS = 1000, /* how many lines on either side a line is compared with */
};

static double size_of(const LogEntry *entry)
{
	return (double)(entry->kind == LOG_THROTTLED ? entry->amount : entry->count);
}

/*
 * Whether the line's event went on all the time, or comes again and again all through the history.
 * episodes.c has a like rule for rises.
 */
static bool is_routine(const Log *log, const LogLine *line)
{
	const LogEntry *entry = &line->entry;
	if (log->range.end - log->range.start < LEAST_HISTORY)
		return false;
	if (entry->when.start <= log->range.start + EDGE &&
	    entry->when.end >= log->range.end - EDGE)
		return true;
	const LogLine *all = (const LogLine *)log->lines->data, *end = all + log->lines->len;
	const LogLine *first = line - MIN(line - all, NEIGHBOURS);
	const LogLine *last = line + MIN(end - 1 - line, NEIGHBOURS);
	TimeRange around = { first == all ? log->range.start : first->entry.when.start,
			     last == end - 1 ? log->range.end : last->entry.when.end };
	bool is_death = log_kind_is_death(entry->kind);
	int64_t last_end = around.start, longest_pause = 0;
	uint64_t times = 0;
	for (const LogLine *other = first; other <= last; other++) {
		if (other->entry.kind != entry->kind || g_strcmp0(other->service, line->service) ||
		    (is_death ? g_strcmp0(other->entry.subject.comm, entry->subject.comm) != 0
			      : size_of(&other->entry) < size_of(entry) / 3))
			continue;
		times += is_death ? other->entry.count : 1;
		longest_pause = MAX(longest_pause, other->entry.when.start - last_end);
		last_end = MAX(last_end, other->entry.when.end);
	}
	return times > ROUTINE_REPEATS &&
	       MAX(longest_pause, around.end - last_end) <= (around.end - around.start) / 3;
}

/* A service stops its own helpers, and a terminal its commands. */
static bool is_ordinary_stop(const LogLine *line)
{
	const LogEntry *entry = &line->entry;
	if (entry->signal == SIGINT || entry->signal == SIGHUP)
		return entry->origin != ORIGIN_OTHER;
	return entry->signal == SIGTERM && entry->origin == ORIGIN_OTHER &&
	       !g_strcmp0(line->service, line->other_service);
}

double line_importance(const Log *log, const LogLine *line)
{
	const LogEntry *entry = &line->entry;
	if (entry->kind == LOG_CRASH || entry->kind == LOG_OOM)
		return FAILURE_WORTH;
	if (entry->kind == LOG_DEPLOY || is_routine(log, line))
		return 0;
	if (entry->kind == LOG_KILLED)
		return is_ordinary_stop(line) ? 0 : KILL_WORTH;
	if (entry->kind == LOG_FORKS)
		return size_of(entry) / FORKS_WORTH_A_SECOND;
	return entry->amount >= NS_PER_SECOND ? size_of(entry) / NS_PER_SECOND : 0;
}

/*
 * Finds the function of the program's own code that has most of the chosen samples. `*function` is
 * NULL if there is none, and else the caller frees it.
 */
static bool find_bulk(const Inquiry *inquiry, SampleChoice choice, char **function, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Window) window = window_read(inquiry, choice, WAIT_NONE, &failure);
	FunctionChange bulk = window ? window_find_bulk(window) : (FunctionChange){ 0 };
	*function = bulk.is_own ? g_strdup(bulk.function) : NULL;
	if (window || g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_EVENT) ||
	    g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_RANGE))
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

/* A row's time is the start of its second, so the range must start at a whole second too. */
static TimeRange in_whole_seconds(TimeRange range)
{
	return (TimeRange){ range.start - range.start % NS_PER_SECOND, range.end };
}

static bool find_function(const Inquiry *inquiry, LogLine *line, char **function, GError **error)
{
	static const char *const forking[] = { "kernel_clone", "fork",	      "__libc_fork",
					       "vfork",	       "posix_spawn", NULL };
	const LogEntry *entry = &line->entry;
	Inquiry narrowed = *inquiry;
	SampleChoice choice = { NULL, line->service, in_whole_seconds(entry->when) };
	g_autoptr(GArray) victim = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	*function = NULL;
	switch (entry->kind) {
	case LOG_CRASH:
		if (!log_line_find_stack(inquiry->store, &inquiry->query, line,
					 inquiry->on_progress, error))
			return false;
		*function = g_strdup(line->stack->symbol);
		return true;
	case LOG_OOM:
		narrowed.query.selection.pids = g_array_append_vals(victim, &entry->subject.pid, 1);
		choice.event = GROWTH_EVENT;
		choice.range =
			(TimeRange){ entry->when.start - GROWTH_TIME, entry->when.start + 1 };
		return find_bulk(&narrowed, choice, function, error);
	case LOG_FORKS:
		narrowed.query.selection.focus = (char **)forking;
		return find_bulk(&narrowed, choice, function, error);
	case LOG_THROTTLED:
		return find_bulk(inquiry, choice, function, error);
	default:
		return true;
	}
}

static char *sentence_of(const LogLine *line, const char *function)
{
	static const char *const links[LOG_STORED_KINDS] = {
		[LOG_OOM] = "; most of its new memory was first touched in ",
		[LOG_FORKS] = " in ",
		[LOG_THROTTLED] = ", while it mostly ran ",
	};
	const char *link = function ? links[line->entry.kind] : NULL;
	g_autofree char *text = log_line_text(line);
	return g_strconcat(line->service ?: "the host", ": ", text, link, function, NULL);
}

static char *evidence_of(const Inquiry *inquiry, const LogLine *line, const char *function)
{
	const LogEntry *entry = &line->entry;
	SampleChoice choice = { NULL, line->service, entry->when };
	bool shows_growth = entry->kind == LOG_OOM && function;
	if (log_kind_is_death(entry->kind) && !shows_growth)
		return g_string_free(inquiry_command(inquiry, "log", choice), FALSE);
	if (shows_growth) {
		choice.event = GROWTH_EVENT;
		choice.range.start -= GROWTH_TIME;
	}
	GString *command = inquiry_command(inquiry, "report", choice);
	command_append_flag(command, entry->kind == LOG_THROTTLED ? "--callees" : "--callers",
			    function);
	if (entry->kind == LOG_FORKS && !function)
		g_string_append(command, " --processes");
	return g_string_free(command, FALSE);
}

bool finding_of_line(const Inquiry *inquiry, const Log *log, LogLine *line, Finding *finding,
		     GError **error)
{
	const LogEntry *entry = &line->entry;
	char *function;
	if (!find_function(inquiry, line, &function, error))
		return false;
	*finding = (Finding){ .kind = log_kind_name(entry->kind),
			      .when = entry->when,
			      .goes_on = !log_kind_is_death(entry->kind) &&
					 entry->when.end >= log->range.end - EDGE / 2,
			      .service = g_strdup(line->service),
			      .symbol = function,
			      .sentence = sentence_of(line, function),
			      .command = evidence_of(inquiry, line, function),
			      .importance = line_importance(log, line) };
	return true;
}
