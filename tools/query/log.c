#include "tools/query/log.h"

#include "libsample/cgroup/cgroup_path.h"
#include "libsample/store/logbook.h"
#include "tools/query/files/visit.h"
#include "tools/query/log_and_vitals_filter.h"

/* How far before the range to look for the build that a deploy replaced. */
#define DEPLOY_HISTORY (900 * NS_PER_SECOND)

enum {
	MOST_LINES = 100000,
	MOST_STACKS = 200,
};

typedef struct {
	const Selection *selection;
	Logbook *book;
	size_t files_with_log, files_without;
	char *why_no_deaths;
} LogScan;

static void start(void *data)
{
	LogScan *scan = data;
	logbook_empty(scan->book);
	scan->files_with_log = scan->files_without = 0;
}

static bool take_file(void *data, const Reader *reader, const Tables *tables,
		      GError **error G_GNUC_UNUSED)
{
	LogScan *scan = data;
	const char *fact = tables_fact(tables, FACT_LOG);
	*(fact ? &scan->files_with_log : &scan->files_without) += 1;
	if (fact && !g_str_equal(fact, LOG_IS_WHOLE)) {
		g_free(scan->why_no_deaths);
		scan->why_no_deaths = g_strdup(fact);
	}
	const GArray *entries = reader_log(reader);
	for (size_t i = 0; i < entries->len; i++) {
		const LogEntry *entry = &g_array_index(entries, LogEntry, i);
		if (selection_passes_entry(scan->selection, reader_header(reader), entry))
			logbook_add(scan->book, entry);
	}
	return true;
}

static void note_lacks(Log *log, const LogScan *scan)
{
	if (scan->files_without)
		g_ptr_array_add(
			log->notes,
			g_strdup_printf("%s has no log, which only the daemon keeps: there, "
					"only deploys can be seen.",
					scan->files_with_log ? "Part of that time" : "That time"));
	if (scan->why_no_deaths)
		g_ptr_array_add(log->notes,
				g_strdup_printf("Crashes and kills were not logged: %s.",
						scan->why_no_deaths));
}

static void add_line(Log *log, const LogEntry *entry)
{
	LogLine line = {
		log_entry_copy(entry),
		cgroup_service(entry->subject.cgroup, entry->subject.host_name),
		.other_service = cgroup_service(entry->other.cgroup, entry->other.host_name),
	};
	g_array_append_val(log->lines, line);
}

static bool add_entries(Log *log, const char *path, const Selection *selection,
			const ProgressCallback *on_progress, GError **error)
{
	if (!path || !selection_suits_log(selection)) {
		g_ptr_array_add(
			log->notes,
			g_strdup(
				path ? "Of the log, only deploys can be selected by threads or code."
				     : "A server shows only deploys: the rest of the log stays in "
				       "each host's session."));
		return true;
	}
	g_autoptr(Logbook) book = logbook_new(MOST_LINES);
	LogScan scan = { selection, .book = book };
	ReadRequest request = { { selection->since, selection->until }, .detail = READ_LOG };
	bool was_read = files_visit(path, &request, &(FileVisitor){ start, take_file, &scan },
				    log->notes, on_progress, error);
	note_lacks(log, &scan);
	g_free(scan.why_no_deaths);
	const GPtrArray *entries = logbook_entries(book);
	for (size_t i = 0; i < entries->len; i++)
		add_line(log, entries->pdata[i]);
	return was_read;
}

static bool add_deploys(Log *log, QueryStore *store, Query query,
			const ProgressCallback *on_progress, GError **error)
{
	query.selection.since = log->range.start - DEPLOY_HISTORY;
	query.selection.until = log->range.end;
	if (!(log->deploys = deploys_find(store, &query, on_progress, error)))
		return false;
	for (size_t i = 0; i < log->deploys->len; i++) {
		const Deploy *deploy = &g_array_index(log->deploys, Deploy, i);
		if (deploy->after.start < log->range.start)
			continue;
		LogLine line = { { LOG_DEPLOY,
				   { deploy->after.start, deploy->after.start + 1 },
				   1,
				   .subject.comm = g_strdup(deploy->program) },
				 g_strdup(deploy->service),
				 .deploy = deploy };
		g_array_append_val(log->lines, line);
	}
	return true;
}

/* Fails as any query does if the source holds nothing of the range. */
static bool find_range(Log *log, QueryStore *store, Query query,
		       const ProgressCallback *on_progress, char **nearest, GError **error)
{
	query.detail = (Detail){ .flags = DETAIL_WITHOUT_CODE | DETAIL_FOR_PEOPLE };
	g_autoptr(Profile) profile = query_store_ask(store, &query, on_progress, error);
	if (!profile)
		return false;
	log->range = (TimeRange){ profile->start, profile->end };
	*nearest = g_strdup(profile->nearest);
	if (!profile->end)
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_RANGE,
			    "the samples in %s have no times", profile->origin.source);
	return profile->end;
}

static void clear_line(void *data)
{
	LogLine *line = data;
	log_entry_clear(&line->entry);
	g_free(line->service);
	g_free(line->other_service);
	g_clear_pointer(&line->stack, crash_stack_free);
}

static int oldest_first(const void *left, const void *right)
{
	int64_t a = ((const LogLine *)left)->entry.when.start;
	int64_t b = ((const LogLine *)right)->entry.when.start;
	return (a > b) - (a < b);
}

Log *log_read(QueryStore *store, const Query *query, const ProgressCallback *on_progress,
	      GError **error)
{
	g_autoptr(Log) log = g_new(Log, 1);
	*log = (Log){ g_array_new(FALSE, FALSE, sizeof(LogLine)),
		      .notes = g_ptr_array_new_with_free_func(g_free) };
	g_array_set_clear_func(log->lines, clear_line);
	Query settled = *query;
	g_autofree char *nearest = NULL;
	if (!query_store_settle_times(store, &settled.selection, error) ||
	    !find_range(log, store, settled, on_progress, &nearest, error) ||
	    !add_entries(log, query_store_path(store), &settled.selection, on_progress, error) ||
	    !add_deploys(log, store, settled, on_progress, error))
		return NULL;
	if (nearest && !log->lines->len)
		g_ptr_array_add(log->notes,
				g_strconcat("No samples match the selection. ", nearest, NULL));
	g_array_sort(log->lines, oldest_first);
	return g_steal_pointer(&log);
}

void log_free(Log *log)
{
	g_array_unref(log->lines);
	g_ptr_array_unref(log->notes);
	g_clear_pointer(&log->deploys, g_array_unref);
	g_free(log);
}

bool log_line_find_stack(QueryStore *store, const Query *query, LogLine *line,
			 const ProgressCallback *on_progress, GError **error)
{
	if (line->entry.kind != LOG_CRASH || line->stack)
		return true;
	line->stack = crash_stack_read(store, query, &line->entry, on_progress, error);
	return line->stack;
}

bool log_find_stacks(QueryStore *store, const Query *query, Log *log,
		     const ProgressCallback *on_progress, GError **error)
{
	size_t crashes = 0;
	for (size_t i = log->lines->len; i-- > 0;) {
		LogLine *line = &g_array_index(log->lines, LogLine, i);
		crashes += line->entry.kind == LOG_CRASH;
		if (crashes <= MOST_STACKS &&
		    !log_line_find_stack(store, query, line, on_progress, error))
			return false;
	}
	if (crashes > MOST_STACKS)
		g_ptr_array_add(log->notes,
				g_strdup_printf("Only the last %d crashes have their stacks. A "
						"shorter range shows the others.",
						MOST_STACKS));
	return true;
}
