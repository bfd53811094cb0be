#include "libsample/store/summary/summary.h"

#include "libsample/store/encode/compact.h"
#include "libsample/store/encode/journal.h"
#include "libsample/store/encode/vital_table.h"
#include "libsample/store/format/header_chunk.h"
#include "libsample/store/format/log_chunk.h"
#include "libsample/store/summary/leaves.h"
#include "libsample/store/summary/series.h"
#include "libsample/store/summary/subsample.h"

#include <fcntl.h>
#include <math.h>

enum {
	MIN_SERIES_ROWS = 2048,
	MAX_ENTRIES_KEPT = 8192,
	MAX_NODES_KEPT = 700000,
	/* Joining the chunks compresses them again, and better. */
	COMPRESSION_LEVEL = 1,
};

typedef struct {
	const SummaryRequest *request;
	Header *header; /* of the first source, until the end */
	SummaryInfo info;
	CounterSums sums[HEADER_MAX_COUNTERS];
	TimeRange span;
	double *sizes; /* how many samples each source has */
	double size;

	GRand *random;
	Packer packer;
	Journal *journal;
	Logbook *log;
	VitalTable *vitals;
	Subsample subsample;
} Draft;

/* One source while it is read. */
typedef struct {
	size_t index;
	Reader *reader;
	const Tables *tables;
} Input;

/* False when the source holds too much. */
typedef bool Pass(Draft *draft, const Input *input, void *data);

static bool refuse(const Draft *draft, size_t index, StoreError code, const char *why,
		   GError **error)
{
	g_set_error(error, STORE_ERROR, code, "%s %s", draft->request->names[index], why);
	return false;
}

static bool is_of_same_run(const Header *a, const Header *b)
{
	return memcmp(a->uuid, b->uuid, UUID_SIZE) == 0 && a->counter_count == b->counter_count &&
	       a->resolution == b->resolution;
}

static bool read_sources(Draft *draft, ReadDetail detail, Pass *pass, void *data, GError **error)
{
	const SummaryRequest *request = draft->request;
	for (size_t i = 0; i < request->count; i++) {
		if (request->stop && *request->stop) {
			g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INTR, "stopped");
			return false;
		}
		g_autoptr(Reader) reader =
			reader_open_at(request->directory, request->names[i], O_NOFOLLOW, error);
		if (!reader)
			return false;
		const Header *header = reader_header(reader);
		draft->header = draft->header ?: header_copy(header);
		if (!is_of_same_run(draft->header, header))
			return refuse(draft, i, STORE_ERROR_FOREIGN,
				      "is of another run than the file before it", error);
		reader_set_step(reader, header->summary.step);
		Input input = { i, reader, reader_load(reader, ALL_TIME, detail, error) };
		if (!input.tables)
			return false;
		if (!pass(draft, &input, data) || renumbering_is_full(draft->subsample.ids))
			return refuse(
				draft, i, STORE_ERROR_TOO_VARIED,
				"has more different threads or functions than a summary holds",
				error);
		if (reader_damage(reader))
			journal_set_fact(draft->journal, NOTE_KEY, reader_damage(reader));
	}
	return true;
}

static void copy_journal(Journal *journal, const Tables *tables)
{
	for (size_t i = 0; i < tables->fact_count; i++)
		journal_set_fact(journal, tables->facts[i].key, tables->facts[i].value);
	for (size_t i = 0; i < tables->note_count; i++)
		journal_set_fact(journal, NOTE_KEY, tables->notes[i]);
	for (size_t i = 0; i < tables->interval_count; i++)
		journal_add_interval(journal, tables->intervals[i]);
	for (size_t i = 0; i < tables->loss_count; i++)
		journal_add_loss(journal, &tables->losses[i]);
	for (size_t i = 0; i < tables->gap_count; i++)
		journal_add_gap(journal, &tables->gaps[i]);
}

static size_t most_series_rows(const Draft *draft)
{
	return MAX(draft->request->draws, MIN_SERIES_ROWS);
}

static bool add_vitals_and_log(Draft *draft, const Input *input, void *data G_GNUC_UNUSED)
{
	const GArray *readings = reader_vitals(input->reader), *entries = reader_log(input->reader);
	for (size_t i = 0; i < readings->len; i++) {
		vital_table_add(draft->vitals, &g_array_index(readings, VitalReading, i));
		if (vital_table_pending(draft->vitals) > most_series_rows(draft) * 3 / 2)
			vital_table_coarsen(draft->vitals, most_series_rows(draft));
	}
	for (size_t i = 0; i < entries->len; i++)
		logbook_add(draft->log, &g_array_index(entries, LogEntry, i));
	return true;
}

static bool put_vitals_and_log(Draft *draft, GError **error)
{
	if (!read_sources(draft, READ_VITALS | READ_LOG, add_vitals_and_log, NULL, error))
		return false;
	vital_table_coarsen(draft->vitals, most_series_rows(draft));
	vital_table_put(draft->vitals, &draft->packer);
	log_chunk_put(&draft->packer, draft->log);
	return true;
}

static bool add_to_series(Draft *draft, const Input *input, void *series)
{
	const Header *header = reader_header(input->reader);
	draft->info.last_sequence =
		header->summary.level ? header->summary.last_sequence : header->sequence;
	draft->span = span_join(draft->span, reader_span(input->reader));
	copy_journal(draft->journal, input->tables);
	series_widen(series, header->summary.step);

	Renumbering *ids = draft->subsample.ids;
	renumbering_begin(ids, input->tables);
	strata_begin(draft->subsample.strata, input->tables);
	bool fits = true;
	size_t count;
	for (const StoredRow *row; fits && (row = reader_next_rows(input->reader, &count));) {
		for (; fits && count--; row++) {
			fits = series_add(series, row, header->resolution,
					  renumbering_label(ids, row->thread));
			strata_count(draft->subsample.strata, row);
			draft->sums[row->counter].samples += row->count;
			draft->sums[row->counter].weight += row->weight;
			draft->sizes[input->index] += (double)MAX(row->count, 1);
			if (!row->time)
				draft->span = span_join(draft->span, (TimeRange){ 0, 1 });
		}
	}
	renumbering_end(ids);
	draft->size += draft->sizes[input->index];
	return fits;
}

static bool put_series(Draft *draft, GError **error)
{
	g_auto(Series) series = series_start(most_series_rows(draft));
	if (!read_sources(draft, READ_TIMES, add_to_series, &series, error))
		return false;
	series_put(&series, &draft->packer, draft->span);
	draft->info.step = series.step;
	return true;
}

static bool add_to_leaves(Draft *draft, const Input *input, void *leaves)
{
	Renumbering *ids = draft->subsample.ids;
	renumbering_begin(ids, input->tables);
	bool fits = true;
	size_t count;
	for (const StoredRow *row; fits && (row = reader_next_rows(input->reader, &count));) {
		for (; fits && count--; row++) {
			FrameKey frame = row->node == ROOT_NODE ? (FrameKey){ 0 }
								: renumbering_key(ids, row->frame);
			fits = leaves_add(leaves, row, renumbering_label(ids, row->thread), frame);
		}
	}
	renumbering_end(ids);
	return fits;
}

static bool put_leaves(Draft *draft, GError **error)
{
	g_auto(Leaves) leaves = leaves_start(draft->random);
	if (!read_sources(draft, READ_LEAVES, add_to_leaves, &leaves, error))
		return false;
	leaves_put(&leaves, draft->subsample.ids, &draft->packer);
	draft->info.addresses_estimated = leaves.addresses_estimated;
	return true;
}

static bool add_to_subsample(Draft *draft, const Input *input, void *data G_GNUC_UNUSED)
{
	double share = draft->sizes[input->index] / MAX(draft->size, 1);
	size_t node_limit =
		MAX((size_t)(share * MAX_NODES_KEPT), MAX_NODES_KEPT / 4 / draft->request->count);
	return subsample_add(&draft->subsample, input->reader, input->tables, node_limit);
}

static bool put_subsample(Draft *draft, GError **error)
{
	Subsample *subsample = &draft->subsample;
	strata_share_out(subsample->strata, draft->header, draft->request->draws);
	if (!read_sources(draft, READ_SAMPLES, add_to_subsample, NULL, error))
		return false;
	draft->info.kept = subsample->kept;
	for (size_t i = 0; i < draft->header->counter_count; i++)
		draft->sums[i].deviation = (uint64_t)MIN(sqrt(subsample->variances[i]), 0x1p63);
	return true;
}

/* The header is known only now. Joining the chunks puts them in order of type, so it comes first.
 */
static void put_header(Draft *draft)
{
	Header header = *draft->header;
	header.summary = draft->info;
	header.summary.sums = draft->sums;
	header_chunk_put(&draft->packer, &header);
	journal_put(draft->journal, &draft->packer, (ClockPair){ 0, draft->span.start }, true);
}

/* The chunks as they were made. */
static GBytes *make_chunks(const SummaryRequest *request, uint32_t salt, GError **error)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(salt);
	g_autofree double *sizes = g_new0(double, request->count);
	Draft draft = {
		.request = request,
		.info.level = request->level,
		.sizes = sizes,
		.random = random,
		.packer = packer_start(salt, COMPRESSION_LEVEL),
		.journal = journal_new(),
		.log = logbook_new(MIN(request->draws, MAX_ENTRIES_KEPT)),
		.vitals = vital_table_new(),
		.subsample = { &draft.packer, renumbering_new(&draft.packer), strata_new(random),
			       stack_tree_new() },
	};
	GBytes *chunks = NULL;
	if (put_vitals_and_log(&draft, error) && put_series(&draft, error) &&
	    put_leaves(&draft, error) && put_subsample(&draft, error)) {
		put_header(&draft);
		chunks = g_string_free_to_bytes(g_steal_pointer(&draft.packer.bytes));
	}
	stack_tree_free(draft.subsample.stacks);
	strata_free(draft.subsample.strata);
	renumbering_free(draft.subsample.ids);
	journal_free(draft.journal);
	logbook_free(draft.log);
	vital_table_free(draft.vitals);
	packer_clear(&draft.packer);
	header_free(draft.header);
	return chunks;
}

GBytes *summary_make(const SummaryRequest *request, GError **error)
{
	g_autoptr(GBytes) chunks = make_chunks(request, request->seed, error);
	return chunks ? compact_file(chunks, request->seed) : NULL;
}
