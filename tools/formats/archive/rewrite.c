#include "tools/formats/archive/rewrite.h"

#include "libsample/store/archive.h"
#include "libsample/store/memory_events.h"
#include "tools/formats/archive/sample_builder.h"
#include "tools/query/files/filter.h"
#include "tools/query/log_and_vitals_filter.h"

struct Rewrite {
	Session *session;
	const Selection *selection;
	SharedDebug *debug;
	Writer *writer; /* of the run `uuid` */
	uint8_t uuid[UUID_SIZE];
	/* How many ns the wall clock is ahead of the monotonic one, in the file being read. */
	uint64_t wall_ahead;
	uint64_t row_count;
};

Rewrite *rewrite_new(Session *session, const Selection *selection, SharedDebug *debug)
{
	Rewrite *rewrite = g_new(Rewrite, 1);
	*rewrite = (Rewrite){ .session = session, .selection = selection, .debug = debug };
	return rewrite;
}

void rewrite_free(Rewrite *rewrite)
{
	g_clear_pointer(&rewrite->writer, writer_free);
	g_free(rewrite);
}

uint64_t rewrite_row_count(const Rewrite *rewrite)
{
	return rewrite->row_count;
}

bool rewrite_finish(Rewrite *rewrite, GError **error)
{
	g_autoptr(Writer) writer = g_steal_pointer(&rewrite->writer);
	return !writer || writer_close(writer, false, error);
}

static void note_missing_allocations(Rewrite *rewrite, const Header *header)
{
	bool has_allocations = false;
	for (size_t i = 0; i < header->counter_count; i++)
		has_allocations |= !g_strcmp0(header->counters[i].name, ALLOC_EVENT);
	if (has_allocations && rewrite->selection->since != INT64_MIN)
		writer_add_note(
			rewrite->writer,
			"This was archived with --since. It lacks what was allocated before "
			"that, so live-bytes is too low and peak-bytes may be missing.");
}

static bool enter_run(Rewrite *rewrite, const Header *header, GError **error)
{
	if (rewrite->writer && memcmp(rewrite->uuid, header->uuid, UUID_SIZE) == 0)
		return true;
	if (!rewrite_finish(rewrite, error))
		return false;
	memcpy(rewrite->uuid, header->uuid, UUID_SIZE);
	rewrite->writer =
		writer_new(rewrite->session, header,
			   &(WriterOptions){ .find_functions = sample_builder_find_functions });
	writer_set_number(rewrite->writer, FACT_SELECTED_FROM, header->run);
	note_missing_allocations(rewrite, header);
	return true;
}

/* A process's start is stored on both clocks, and only the same pair of clocks keeps it so. */
static void set_clock(Rewrite *rewrite, const Tables *tables)
{
	rewrite->wall_ahead = 0;
	for (size_t i = 0; i < tables->process_count; i++)
		if (tables->processes[i].started && tables->processes[i].start_time)
			rewrite->wall_ahead =
				tables->processes[i].started - tables->processes[i].start_time;
	writer_set_clock(rewrite->writer, (ClockPair){ 0, rewrite->wall_ahead });
}

static uint64_t monotonic(const Rewrite *rewrite, int64_t wall)
{
	return wall ? wall - rewrite->wall_ahead : 0;
}

static TimeRange monotonic_range(const Rewrite *rewrite, TimeRange wall)
{
	return (TimeRange){ monotonic(rewrite, wall.start), monotonic(rewrite, wall.end) };
}

/*
 * Facts that are totals of the whole run are not copied: beside only some of its samples, they
 * would suggest that the others were lost.
 */
static bool is_run_total(const char *key)
{
	return g_str_equal(key, FACT_WALL_TIME) || g_str_equal(key, FACT_USER_TIME) ||
	       g_str_equal(key, FACT_SYSTEM_TIME) || g_str_equal(key, FACT_RUNTIME_STACKS) ||
	       g_str_equal(key, FACT_RUNTIME_MISSED);
}

static void copy_circumstances(Rewrite *rewrite, const Tables *tables, const SampleBuilder *builder)
{
	Writer *writer = rewrite->writer;
	for (size_t i = 0; i < tables->fact_count; i++)
		if (!is_run_total(tables->facts[i].key))
			writer_set_fact(writer, tables->facts[i].key, tables->facts[i].value);
	for (size_t i = 0; i < tables->note_count; i++)
		writer_add_note(writer, tables->notes[i]);
	for (size_t i = 0; i < tables->interval_count; i++)
		writer_add_interval(writer, monotonic(rewrite, tables->intervals[i].start),
				    monotonic(rewrite, tables->intervals[i].end));
	for (size_t i = 0; i < tables->gap_count; i++) {
		Gap gap = tables->gaps[i];
		gap.range = monotonic_range(rewrite, gap.range);
		writer_add_gap(writer, &gap);
	}
	for (size_t i = 0; i < tables->loss_count; i++) {
		Loss loss = tables->losses[i];
		loss.time = monotonic(rewrite, loss.time);
		writer_add_loss(writer, &loss);
	}
	for (size_t i = 0; i < tables->process_count; i++)
		if (tables->processes[i].exited && sample_builder_process(builder, i))
			writer_add_exit(writer, sample_builder_process(builder, i),
					monotonic(rewrite, tables->processes[i].exited));
}

/*
 * The host's own readings tell when all readings were taken. So when a filter of cgroups excludes
 * them, their times are kept without their values.
 */
static void copy_vitals_and_log(Rewrite *rewrite, const Reader *reader)
{
	const Selection *selection = rewrite->selection;
	const Header *header = reader_header(reader);
	const GArray *readings = reader_vitals(reader), *entries = reader_log(reader);
	for (size_t i = 0; selection_suits_vitals(selection) && i < readings->len; i++) {
		VitalReading reading = g_array_index(readings, VitalReading, i);
		bool passes = selection_passes_reading(selection, header, &reading);
		bool is_inside = reading.when.start >= selection->since &&
				 reading.when.end <= selection->until;
		reading.when = monotonic_range(rewrite, reading.when);
		reading.known = passes ? reading.known : 0;
		if (is_inside && (passes || !reading.cgroup))
			writer_add_vitals(rewrite->writer, &reading);
	}
	for (size_t i = 0; i < entries->len; i++) {
		LogEntry entry = g_array_index(entries, LogEntry, i);
		entry.when = monotonic_range(rewrite, entry.when);
		if (selection_passes_entry(selection, header, &entry))
			writer_add_entry(rewrite->writer, &entry);
	}
}

bool rewrite_add_file(Rewrite *rewrite, Reader *reader, GError **error)
{
	const Header *header = reader_header(reader);
	TimeRange range = { rewrite->selection->since, rewrite->selection->until };
	const Tables *tables = reader_load(
		reader, range, READ_SAMPLES | READ_ARCS | READ_VITALS | READ_LOG, error);
	if (!tables || !enter_run(rewrite, header, error))
		return false;
	set_clock(rewrite, tables);
	g_autoptr(Filter) filter = filter_new(rewrite->selection, header, tables, rewrite->debug);
	g_autoptr(SampleBuilder) builder = sample_builder_new(tables, header->resolution);
	size_t count;
	for (const StoredRow *rows; (rows = reader_next_rows(reader, &count));) {
		for (const StoredRow *row = rows; row < rows + count; row++) {
			if (!filter_accepts(filter, row))
				continue;
			Sample sample = sample_builder_build(builder, row);
			sample.time = monotonic(rewrite, row->time);
			(row->is_arc ? writer_add_arc : writer_add)(rewrite->writer, &sample);
			rewrite->row_count++;
		}
	}
	copy_circumstances(rewrite, tables, builder);
	copy_vitals_and_log(rewrite, reader);
	if (reader_damage(reader))
		writer_add_note(rewrite->writer, reader_damage(reader));
	return writer_flush(rewrite->writer, false, error);
}
