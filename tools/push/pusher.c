#include "tools/push/pusher.h"

#include "libsample/store/archive.h"
#include "libsample/store/history/plan.h"
#include "libsample/store/sample_files.h"
#include "libsample/units/times.h"
#include "tools/cli/progress.h"
#include "tools/push/definitions.h"
#include "tools/push/insertion.h"
#include "tools/push/ledger.h"

struct Pusher {
	const Command *command;
	ClickHouse *server;
	const PushOptions *options;
	/* What the server is known to have. NULL at first, and after a failure. */
	Ledger *ledger;
	Definitions *definitions;
	bool left_some;	       /* the last round met a file that it could not read */
	bool told_of_thinning; /* in this round */
	FileSums *growing;     /* of the file that was still being written when it was last sent */
};

Pusher *pusher_new(const Command *command, ClickHouse *server, const PushOptions *options)
{
	Pusher *pusher = g_new(Pusher, 1);
	*pusher = (Pusher){ .command = command, .server = server, .options = options };
	return pusher;
}

static void forget_server(Pusher *pusher)
{
	g_clear_pointer(&pusher->growing, file_sums_free);
	g_clear_pointer(&pusher->ledger, ledger_free);
	g_clear_pointer(&pusher->definitions, definitions_free);
}

void pusher_free(Pusher *pusher)
{
	forget_server(pusher);
	g_free(pusher);
}

static bool send_rows(Pusher *pusher, const FileSums *file, uint64_t *count, GError **error)
{
	g_auto(Insertion) out = insertion_start(pusher->server, TABLE_SAMPLES);
	for (uint32_t i = 0; i < file->rows.sums.count; i++) {
		const MinuteRow *row = intern_table_item(&file->rows.sums, i);
		if (row->minute < file->rows.first_new_minute)
			continue;
		minute_row_put(out.rows, row, reader_header(file->reader), file->tables,
			       pusher->options->labels);
		++*count;
		if (!insertion_end_row(&out, error))
			return false;
	}
	return insertion_finish(&out, error);
}

static bool check_is_whole(const Pusher *pusher, const Tables *tables, GError **error)
{
	if (!tables_fact(tables, FACT_SELECTED_FROM))
		return true;
	g_set_error(error, FLEET_ERROR, FLEET_ERROR_FAILED,
		    "%s is a selection from a session, whose samples could then count twice\n"
		    "Push the session, or an archive of all of it.",
		    pusher->options->path);
	return false;
}

/* May take ownership of `*fresh`, a newly opened reader, and then sets it to NULL. */
static bool send_file(Pusher *pusher, Reader **fresh, uint64_t sent_rows, PushTotals *totals,
		      GError **error)
{
	Reader *reader = *fresh;
	g_autoptr(FileSums) file = pusher->growing && file_sums_is_of(pusher->growing, reader)
					   ? g_steal_pointer(&pusher->growing)
					   : file_sums_new(g_steal_pointer(fresh));
	if (!file_sums_update(file, sent_rows, error) ||
	    !check_is_whole(pusher, file->tables, error))
		return false;
	if (reader_damage(file->reader))
		command_note(pusher->command, "%s", reader_damage(file->reader));
	if (file->rows.stored_rows < sent_rows)
		return true; /* an older copy, or one that has lost rows since */
	uint64_t count = 0;
	if (!definitions_send(pusher->definitions, file, error) ||
	    !send_rows(pusher, file, &count, error) ||
	    !ledger_record(pusher->ledger, reader, file, error))
		return false;
	totals->samples += file->rows.new_samples;
	totals->rows += count;
	if (reader_is_growing(reader)) {
		g_clear_pointer(&pusher->growing, file_sums_free);
		pusher->growing = g_steal_pointer(&file);
	}
	return true;
}

/* `follows_gap`: the file before this one is not in the session. */
static bool push_file(Pusher *pusher, Reader **fresh, bool follows_gap, PushTotals *totals,
		      GError **error)
{
	Reader *reader = *fresh;
	/*
	 * Summaries are never sent: an archive of a thinned session has them in place of files that
	 * may have been sent already.
	 */
	if (reader_header(reader)->summary.level)
		return true;
	SentState sent;
	if (!ledger_find(pusher->ledger, reader_header(reader), &sent, error))
		return false;
	/* A file shrinks when it is closed, so any other size may mean more rows. */
	if (reader_size(reader) == sent.size && (sent.complete || reader_is_growing(reader)))
		return true;
	if (follows_gap && !sent.size && !pusher->told_of_thinning &&
	    !ledger_has_predecessor(pusher->ledger, reader_header(reader))) {
		g_autofree char *start = time_format(reader_span(reader).start);
		command_note(
			pusher->command,
			"retention removed samples from before %s that were never sent\n"
			"Push more often, or give the daemon a larger --max-size and --max-age.",
			start);
	}
	return send_file(pusher, fresh, sent.rows, totals, error);
}

/*
 * The newest file that the server has whole. Going on from there makes a session of months cost no
 * more to follow than a new one.
 */
static size_t last_complete_file(Pusher *pusher, const SampleFiles *files)
{
	for (size_t i = sample_files_count(files); i-- > 0;) {
		g_autoptr(Reader) reader = sample_files_reader(files, i, NULL);
		SentState sent;
		if (reader && ledger_find(pusher->ledger, reader_header(reader), &sent, NULL) &&
		    sent.complete)
			return i;
	}
	return 0;
}

static bool push_files(Pusher *pusher, const SampleFiles *files, size_t first, PushTotals *totals,
		       GError **error)
{
	bool follows_gap = true;
	g_auto(Progress) progress = progress_start("Sending");
	for (size_t i = first; i < sample_files_count(files); i++) {
		progress_update(&progress, i - first, sample_files_count(files) - first);
		g_autoptr(GError) problem = NULL;
		g_autoptr(Reader) reader = sample_files_reader(files, i, &problem);
		if (reader)
			push_file(pusher, &reader, follows_gap, totals, &problem);
		follows_gap = g_error_matches(problem, G_FILE_ERROR, G_FILE_ERROR_NOENT);
		if (!problem || follows_gap)
			continue;
		if (problem->domain == FLEET_ERROR) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return false;
		}
		command_note(pusher->command, "%s", problem->message);
		totals->unreadable_files++;
		pusher->left_some = true;
	}
	return true;
}

/*
 * Warns if samples were thinned before they were sent. It looks back only to the newest file that
 * was sent, since an earlier push has warned of anything older.
 */
static bool tell_of_thinning(Pusher *pusher, GError **error)
{
	ReadRequest request = { ALL_TIME, .detail = READ_SAMPLES | READ_ARCS };
	g_autoptr(ReadPlan) plan = read_plan_new(pusher->options->path, &request, error);
	if (!plan)
		return false;
	SentState sent = { 0 };
	bool has_all = true;
	const Part *part = plan->parts + plan->part_count;
	while (has_all && !sent.size && part > plan->parts) {
		const Header *header = (--part)->header;
		if (header &&
		    !(header->summary.level
			      ? ledger_has_sources(pusher->ledger, header, &has_all, error)
			      : ledger_find(pusher->ledger, header, &sent, error)))
			return false;
	}
	if (has_all)
		return true;
	g_autofree char *end = time_format(part->span.end);
	command_note(pusher->command,
		     "samples from before %s were thinned before they were sent, and summaries are "
		     "never sent\nPush more often, or allow the session a larger --max-size.",
		     end);
	pusher->told_of_thinning = true;
	return true;
}

bool pusher_push(Pusher *pusher, PushTotals *totals, GError **error)
{
	g_autoptr(SampleFiles) files = sample_files_open(pusher->options->path, error);
	if (!files)
		return false;
	size_t first = 0;
	bool is_following = pusher->ledger;
	if (is_following) {
		first = pusher->left_some ? 0 : last_complete_file(pusher, files);
	} else {
		if (!schema_ensure(pusher->server, error))
			return false;
		pusher->ledger = ledger_new(pusher->server, pusher->options->labels);
		pusher->definitions = definitions_new(pusher->server, pusher->options->path,
						      pusher->options->lines);
	}
	pusher->left_some = pusher->told_of_thinning = false;
	if ((is_following || tell_of_thinning(pusher, error)) &&
	    push_files(pusher, files, first, totals, error))
		return true;
	forget_server(pusher);
	return false;
}
