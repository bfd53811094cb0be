#include "tools/archive/rewrite.h"

#include "libsample/store/archive.h"
#include "tools/archive/revival.h"
#include "tools/profile/filter.h"

struct Rewrite {
	Session *session;
	const Selection *selection;
	DebugInfo *debug;
	Writer *writer; /* of the run `uuid` */
	uint8_t uuid[UUID_SIZE];
	uint64_t wall_ahead; /* of the monotonic clock, in the file being read */
	uint64_t row_count;
};

Rewrite *rewrite_new(Session *session, const Selection *selection, DebugInfo *debug)
{
	Rewrite *self = g_new(Rewrite, 1);
	*self = (Rewrite){ .session = session, .selection = selection, .debug = debug };
	return self;
}

void rewrite_free(Rewrite *self)
{
	g_clear_pointer(&self->writer, writer_free);
	g_free(self);
}

uint64_t rewrite_row_count(const Rewrite *self)
{
	return self->row_count;
}

bool rewrite_finish(Rewrite *self, GError **error)
{
	g_autoptr(Writer) writer = g_steal_pointer(&self->writer);
	return !writer || writer_close(writer, false, error);
}

static bool enter_run(Rewrite *self, const Header *header, GError **error)
{
	if (self->writer && memcmp(self->uuid, header->uuid, UUID_SIZE) == 0)
		return true;
	if (!rewrite_finish(self, error))
		return false;
	memcpy(self->uuid, header->uuid, UUID_SIZE);
	self->writer = writer_new(self->session, header,
				  &(WriterOptions){ .find_functions = revival_find_functions });
	writer_set_number(self->writer, FACT_SELECTED_FROM, header->run);
	return true;
}

/* A process's start is stored on both clocks, and only the same pair of clocks keeps it so. */
static void set_clock(Rewrite *self, const Tables *tables)
{
	self->wall_ahead = 0;
	for (size_t i = 0; i < tables->process_count; i++)
		if (tables->processes[i].started && tables->processes[i].start_time)
			self->wall_ahead =
				tables->processes[i].started - tables->processes[i].start_time;
	writer_set_clock(self->writer, (ClockPair){ 0, self->wall_ahead });
}

static uint64_t monotonic(const Rewrite *self, int64_t wall)
{
	return wall ? wall - self->wall_ahead : 0;
}

/* These are of the whole run. Beside a part of its samples, they would suggest that some are lost.
 */
static bool is_run_total(const char *key)
{
	return g_str_equal(key, FACT_WALL_TIME) || g_str_equal(key, FACT_USER_TIME) ||
	       g_str_equal(key, FACT_SYSTEM_TIME);
}

static void copy_circumstances(Rewrite *self, const Tables *tables, const Revival *revival)
{
	Writer *writer = self->writer;
	for (size_t i = 0; i < tables->fact_count; i++)
		if (!is_run_total(tables->facts[i].key))
			writer_set_fact(writer, tables->facts[i].key, tables->facts[i].value);
	for (size_t i = 0; i < tables->note_count; i++)
		writer_add_note(writer, tables->notes[i]);
	for (size_t i = 0; i < tables->interval_count; i++)
		writer_add_interval(writer, monotonic(self, tables->intervals[i].start),
				    monotonic(self, tables->intervals[i].end));
	for (size_t i = 0; i < tables->loss_count; i++) {
		Loss loss = tables->losses[i];
		loss.time = monotonic(self, loss.time);
		writer_add_loss(writer, &loss);
	}
	for (size_t i = 0; i < tables->process_count; i++)
		if (tables->processes[i].exited && revival_process(revival, i))
			writer_add_exit(writer, revival_process(revival, i),
					monotonic(self, tables->processes[i].exited));
}

bool rewrite_add_file(Rewrite *self, Reader *reader, GError **error)
{
	const Header *header = reader_header(reader);
	TimeRange range = { self->selection->since, self->selection->until };
	const Tables *tables = reader_load(reader, range, READ_SAMPLES | READ_ARCS, error);
	if (!tables || !enter_run(self, header, error))
		return false;
	set_clock(self, tables);
	g_autoptr(Filter) filter = filter_new(self->selection, header, tables, self->debug);
	g_autoptr(Revival) revival = revival_new(tables);
	size_t count;
	for (const StoredRow *rows; (rows = reader_next_rows(reader, &count));) {
		for (const StoredRow *row = rows; row < rows + count; row++) {
			if (!filter_accepts(filter, row))
				continue;
			Sample sample = revival_sample(revival, row);
			sample.time = monotonic(self, row->time);
			(row->is_arc ? writer_add_arc : writer_add)(self->writer, &sample);
			self->row_count++;
		}
	}
	copy_circumstances(self, tables, revival);
	if (reader_damage(reader))
		writer_add_note(self->writer, reader_damage(reader));
	return writer_flush(self->writer, false, error);
}
