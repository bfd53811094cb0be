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
} SummaryBuilder;

/* One source while it is read. */
typedef struct {
	size_t index;
	Reader *reader;
	const Tables *tables;
} Input;

/* False when the source holds too much. */
typedef bool Pass(SummaryBuilder *builder, const Input *input, void *data);

static bool refuse(const SummaryBuilder *builder, size_t index, StoreError code, const char *why,
		   GError **error)
{
	g_set_error(error, STORE_ERROR, code, "%s %s", builder->request->names[index], why);
	return false;
}

static bool is_of_same_run(const Header *a, const Header *b)
{
	return memcmp(a->uuid, b->uuid, UUID_SIZE) == 0 && a->counter_count == b->counter_count &&
	       a->resolution == b->resolution;
}

static bool read_sources(SummaryBuilder *builder, ReadDetail detail, Pass *pass, void *data,
			 GError **error)
{
	const SummaryRequest *request = builder->request;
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
		builder->header = builder->header ?: header_copy(header);
		if (!is_of_same_run(builder->header, header))
			return refuse(builder, i, STORE_ERROR_FOREIGN,
				      "is of another run than the file before it", error);
		reader_set_step(reader, header->summary.step);
		Input input = { i, reader, reader_load(reader, ALL_TIME, detail, error) };
		if (!input.tables)
			return false;
		if (!pass(builder, &input, data) || renumbering_is_full(builder->subsample.ids))
			return refuse(
				builder, i, STORE_ERROR_TOO_VARIED,
				"has more different threads or functions than a summary holds",
				error);
		if (reader_damage(reader))
			journal_set_fact(builder->journal, NOTE_KEY, reader_damage(reader));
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

static size_t most_series_rows(const SummaryBuilder *builder)
{
	return MAX(builder->request->draws, MIN_SERIES_ROWS);
}

static bool add_vitals_and_log(SummaryBuilder *builder, const Input *input,
			       void *data G_GNUC_UNUSED)
{
	const GArray *readings = reader_vitals(input->reader), *entries = reader_log(input->reader);
	for (size_t i = 0; i < readings->len; i++) {
		vital_table_add(builder->vitals, &g_array_index(readings, VitalReading, i));
		if (vital_table_pending(builder->vitals) > most_series_rows(builder) * 3 / 2)
			vital_table_coarsen(builder->vitals, most_series_rows(builder));
	}
	for (size_t i = 0; i < entries->len; i++)
		logbook_add(builder->log, &g_array_index(entries, LogEntry, i));
	return true;
}

static bool put_vitals_and_log(SummaryBuilder *builder, GError **error)
{
	if (!read_sources(builder, READ_VITALS | READ_LOG, add_vitals_and_log, NULL, error))
		return false;
	vital_table_coarsen(builder->vitals, most_series_rows(builder));
	vital_table_put(builder->vitals, &builder->packer);
	log_chunk_put(&builder->packer, builder->log);
	return true;
}

static bool add_to_series(SummaryBuilder *builder, const Input *input, void *series)
{
	const Header *header = reader_header(input->reader);
	builder->info.last_sequence =
		header->summary.level ? header->summary.last_sequence : header->sequence;
	builder->span = span_join(builder->span, reader_span(input->reader));
	copy_journal(builder->journal, input->tables);
	series_widen(series, header->summary.step);

	Renumbering *ids = builder->subsample.ids;
	renumbering_begin(ids, input->tables);
	strata_begin(builder->subsample.strata, input->tables);
	bool fits = true;
	size_t count;
	for (const StoredRow *row; fits && (row = reader_next_rows(input->reader, &count));) {
		for (; fits && count--; row++) {
			fits = series_add(series, row, header->resolution,
					  renumbering_label(ids, row->thread));
			strata_count(builder->subsample.strata, row);
			builder->sums[row->counter].samples += row->count;
			builder->sums[row->counter].weight += row->weight;
			builder->sizes[input->index] += (double)MAX(row->count, 1);
			if (!row->time)
				builder->span = span_join(builder->span, (TimeRange){ 0, 1 });
		}
	}
	renumbering_end(ids);
	builder->size += builder->sizes[input->index];
	return fits;
}

static bool put_series(SummaryBuilder *builder, GError **error)
{
	g_auto(Series) series = series_start(most_series_rows(builder));
	if (!read_sources(builder, READ_TIMES, add_to_series, &series, error))
		return false;
	series_put(&series, &builder->packer, builder->span);
	builder->info.step = series.step;
	return true;
}

static bool add_to_leaves(SummaryBuilder *builder, const Input *input, void *leaves)
{
	Renumbering *ids = builder->subsample.ids;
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

static bool put_leaves(SummaryBuilder *builder, GError **error)
{
	g_auto(Leaves) leaves = leaves_start(builder->random);
	if (!read_sources(builder, READ_LEAVES, add_to_leaves, &leaves, error))
		return false;
	leaves_put(&leaves, builder->subsample.ids, &builder->packer);
	builder->info.addresses_estimated = leaves.addresses_estimated;
	return true;
}

static bool add_to_subsample(SummaryBuilder *builder, const Input *input, void *data G_GNUC_UNUSED)
{
	double share = builder->sizes[input->index] / MAX(builder->size, 1);
	size_t node_limit =
		MAX((size_t)(share * MAX_NODES_KEPT), MAX_NODES_KEPT / 4 / builder->request->count);
	return subsample_add(&builder->subsample, input->reader, input->tables, node_limit);
}

static bool put_subsample(SummaryBuilder *builder, GError **error)
{
	Subsample *subsample = &builder->subsample;
	strata_share_out(subsample->strata, builder->header, builder->request->draws);
	if (!read_sources(builder, READ_SAMPLES, add_to_subsample, NULL, error))
		return false;
	builder->info.kept = subsample->kept;
	for (size_t i = 0; i < builder->header->counter_count; i++)
		builder->sums[i].deviation = (uint64_t)MIN(sqrt(subsample->variances[i]), 0x1p63);
	return true;
}

/*
 * The header is known only at the end. compact_file() puts the chunks in order of type, which moves
 * it to the front.
 */
static void put_header(SummaryBuilder *builder)
{
	Header header = *builder->header;
	header.summary = builder->info;
	header.summary.sums = builder->sums;
	header_chunk_put(&builder->packer, &header);
	journal_put(builder->journal, &builder->packer, (ClockPair){ 0, builder->span.start },
		    true);
}

/* The summary's chunks in the order in which they were made, for compact_file(). */
static GBytes *make_chunks(const SummaryRequest *request, uint32_t salt, GError **error)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(salt);
	g_autofree double *sizes = g_new0(double, request->count);
	SummaryBuilder builder = {
		.request = request,
		.info.level = request->level,
		.sizes = sizes,
		.random = random,
		.packer = packer_start(salt, COMPRESSION_LEVEL),
		.journal = journal_new(),
		.log = logbook_new(MIN(request->draws, MAX_ENTRIES_KEPT)),
		.vitals = vital_table_new(),
		.subsample = { &builder.packer, renumbering_new(&builder.packer),
			       strata_new(random), stack_tree_new() },
	};
	GBytes *chunks = NULL;
	if (put_vitals_and_log(&builder, error) && put_series(&builder, error) &&
	    put_leaves(&builder, error) && put_subsample(&builder, error)) {
		put_header(&builder);
		chunks = g_string_free_to_bytes(g_steal_pointer(&builder.packer.bytes));
	}
	stack_tree_free(builder.subsample.stacks);
	strata_free(builder.subsample.strata);
	renumbering_free(builder.subsample.ids);
	journal_free(builder.journal);
	logbook_free(builder.log);
	vital_table_free(builder.vitals);
	packer_clear(&builder.packer);
	header_free(builder.header);
	return chunks;
}

GBytes *summary_make(const SummaryRequest *request, GError **error)
{
	g_autoptr(GBytes) chunks = make_chunks(request, request->seed, error);
	return chunks ? compact_file(chunks, request->seed) : NULL;
}
