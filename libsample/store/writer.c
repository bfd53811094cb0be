#include "libsample/store/writer.h"

#include "libsample/store/directory.h"
#include "libsample/store/encode/compact.h"
#include "libsample/store/encode/encoder.h"
#include "libsample/store/encode/journal.h"
#include "libsample/store/encode/vital_table.h"
#include "libsample/store/format/header_chunk.h"
#include "libsample/store/format/log_chunk.h"
#include "libsample/store/retention.h"
#include "libsample/store/session_file.h"

#include <inttypes.h>

#define DEFAULT_FILE_AGE (3600 * NS_PER_SECOND)
#define DEFAULT_RESOLUTION (NS_PER_SECOND / 100)
#define CLOCK_TOLERANCE (NS_PER_SECOND / 1000)

enum {
	DEFAULT_FILE_SIZE = 16 << 20,
	DEFAULT_FILE_NODES = 580000,
	BATCHES_WORTH_COMPACTING = 16,
	COMPRESSION_LEVEL = 3,
	ENTRIES_PER_BATCH = 512,
};

struct Writer {
	Session *session;
	Header *header;
	WriterOptions asked;
	Journal *journal;
	Logbook *log; /* like the journal, it keeps entries until they are known to be written */
	ClockPair clock;
	WriterTotals totals;
	GError *failure; /* the first since the last flush */
	/*
	 * Set by the first request to sync. From then on each file is synced as it ends, since
	 * compacting it must not undo an earlier sync.
	 */
	bool syncs;

	/* The current file, which is on disk from its first batch. */
	WriterOptions options;
	Encoder *encoder;
	VitalTable *vitals;
	Packer packer;
	SessionFile *file;
	size_t batch_count, entry_count;
};

static uint64_t bounded(uint64_t asked, uint64_t fallback, uint64_t retained)
{
	uint64_t value = asked ?: fallback;
	return retained ? MIN(value, retained / FILES_PER_RETENTION + 1) : value;
}

static void choose_limits(Writer *writer)
{
	Retention retention = retention_of(writer->session);
	WriterOptions *options = &writer->options;
	*options = writer->asked;
	options->file_age = bounded(options->file_age, DEFAULT_FILE_AGE, retention.max_age);
	options->file_size = MIN(bounded(options->file_size, DEFAULT_FILE_SIZE, retention.max_size),
				 MAX_FILE_SIZE / 4);
	options->file_nodes = MIN(options->file_nodes ?: DEFAULT_FILE_NODES, MAX_NODES / 2);
}

static void begin_file(Writer *writer)
{
	choose_limits(writer);
	writer->encoder = encoder_new(&writer->options, writer->header->resolution);
	writer->packer = packer_start(g_random_int(), COMPRESSION_LEVEL);
	writer->vitals = vital_table_new();
	writer->batch_count = writer->entry_count = 0;
}

Writer *writer_new(Session *session, const Header *header, const WriterOptions *options)
{
	Writer *writer = g_new(Writer, 1);
	*writer = (Writer){
		.session = session,
		.header = header_copy(header),
		.asked = *options,
		.journal = journal_new(),
		.log = logbook_new(ENTRIES_PER_BATCH),
		.clock = clock_pair_now(),
	};
	Header *own = writer->header;
	own->resolution = own->resolution ?: DEFAULT_RESOLUTION;
	g_free((CounterSums *)own->summary.sums);
	own->summary = (SummaryInfo){ 0 };
	own->run = 0;
	own->sequence = 1;
	for (size_t i = 0; i < UUID_SIZE; i++)
		own->uuid[i] = g_random_int();
	own->uuid[6] = 0x40 | (own->uuid[6] & 0x0f);
	own->uuid[8] = 0x80 | (own->uuid[8] & 0x3f);
	begin_file(writer);
	return writer;
}

void writer_free(Writer *writer)
{
	if (!writer)
		return;
	g_clear_pointer(&writer->encoder, encoder_free);
	g_clear_pointer(&writer->vitals, vital_table_free);
	packer_clear(&writer->packer);
	session_file_close(writer->file);
	journal_free(writer->journal);
	logbook_free(writer->log);
	header_free(writer->header);
	g_clear_error(&writer->failure);
	g_free(writer);
}

/* Where to put an error for the next flush to report. NULL if one is already waiting. */
static GError **failure_slot(Writer *writer)
{
	return writer->failure ? NULL : &writer->failure;
}

static bool write_packed(Writer *writer)
{
	GString *bytes = writer->packer.bytes;
	Header *header = writer->header;
	bool written;
	if (writer->file) {
		written = session_file_append(writer->file, bytes->str, bytes->len,
					      failure_slot(writer));
	} else {
		writer->file = session_file_create(writer->session, header->run, header->sequence,
						   bytes->str, bytes->len, failure_slot(writer));
		written = writer->file;
		header->sequence += written;
	}
	writer->totals.bytes += written ? bytes->len : 0;
	g_string_truncate(bytes, 0);
	return written;
}

/* Compacting only saves room, so a failure leaves the file as it is and is not reported. */
static void compact(Writer *writer, uint32_t salt)
{
	uint64_t size = session_file_size(writer->file);
	g_autoptr(GBytes) loose = session_file_read(writer->file, NULL);
	g_autoptr(GBytes) tight = loose ? compact_file(loose, salt) : NULL;
	if (tight && g_bytes_get_size(tight) < size - size / 32 &&
	    session_file_replace(writer->file, tight, writer->syncs, NULL))
		writer->totals.bytes -= size - g_bytes_get_size(tight);
}

/* `whole` says that all that the encoder has made is in the file. */
static void end_file(Writer *writer, bool whole)
{
	uint32_t salt = writer->packer.salt;
	bool ended = false;
	if (writer->file) {
		if (whole)
			encoder_put_totals(writer->encoder, &writer->packer);
		packer_put_end(&writer->packer);
		ended = write_packed(writer);
	}
	g_clear_pointer(&writer->encoder, encoder_free);
	g_clear_pointer(&writer->vitals, vital_table_free);
	packer_clear(&writer->packer);

	if (ended && writer->batch_count >= BATCHES_WORTH_COMPACTING)
		compact(writer, salt);
	if (writer->file && writer->syncs)
		session_file_sync(writer->file, failure_slot(writer));
	g_clear_pointer(&writer->file, session_file_close);
}

static bool is_in_totals(const Writer *writer, uint32_t counter)
{
	return counter >= writer->header->counter_count ||
	       !(writer->header->counters[counter].flags & COUNTS_ON_REQUEST);
}

static void add_wall_loss(Writer *writer, const Loss *loss)
{
	journal_add_loss(writer->journal, loss);
	if (is_in_totals(writer, loss->counter))
		writer->totals.lost[loss->reason] += loss->count;
}

static void account_for_batch(Writer *writer, bool written)
{
	const GArray *batch = encoder_batch(writer->encoder);
	for (size_t i = 0; i < batch->len; i++) {
		const StoredRow *row = &g_array_index(batch, StoredRow, i);
		if (row->is_arc)
			continue;
		if (!written) {
			add_wall_loss(writer,
				      &(Loss){ row->time, row->counter, LOSS_DISK, row->count, 0 });
		} else if (is_in_totals(writer, row->counter)) {
			writer->totals.samples += row->count;
			writer->totals.truncated += row->cut ? row->count : 0;
			if (row->cut && row->cut < CUT_REASON_COUNT)
				writer->totals.cuts[row->cut] += row->count;
		}
	}
}

static bool file_is_full(const Writer *writer)
{
	const Packer *packer = &writer->packer;
	/* Rows without a time make the span start at 0. */
	uint64_t age = packer->span.start ? packer->span.end - packer->span.start : 0;
	return age >= writer->options.file_age || encoder_is_full(writer->encoder) ||
	       vital_table_is_full(writer->vitals) || writer->entry_count >= MAX_LOG_ENTRIES / 4 ||
	       session_file_size(writer->file) >= writer->options.file_size ||
	       packer->unpacked_size >= MAX_FILE_SIZE / 8;
}

static bool write_batch(Writer *writer)
{
	Header *header = writer->header;
	Packer *packer = &writer->packer;
	if (!header->run &&
	    !directory_next_run(writer->session, &header->run, failure_slot(writer))) {
		account_for_batch(writer, false);
		return false;
	}
	if (!writer->file)
		header_chunk_put(packer, header);
	TimeRange span = packer->span;
	journal_put(writer->journal, packer, writer->clock, !writer->file);
	encoder_put(writer->encoder, packer, writer->clock);
	vital_table_put(writer->vitals, packer);
	log_chunk_put(packer, writer->log);

	writer->batch_count += packer->bytes->len > 0;
	bool written = write_packed(writer);
	if (written) {
		journal_confirm(writer->journal);
		writer->entry_count += logbook_entries(writer->log)->len;
		logbook_empty(writer->log);
	} else {
		packer->span = span;
	}
	account_for_batch(writer, written);
	encoder_next_batch(writer->encoder);
	return written;
}

/* Whether a batch would be worth starting a file for. A run has at least one file. */
static bool has_news(const Writer *writer)
{
	return encoder_batch(writer->encoder)->len || journal_has_news(writer->journal) ||
	       vital_table_pending(writer->vitals) || logbook_entries(writer->log)->len ||
	       writer->header->sequence == 1;
}

/*
 * Writes the batch, and starts another file if this one is full or the write failed. After a
 * failure the file lacks definitions that later batches would need.
 */
static void advance(Writer *writer)
{
	if (!writer->file && !has_news(writer))
		return;
	choose_limits(writer);
	bool written = write_batch(writer);
	if (!written || file_is_full(writer)) {
		end_file(writer, written);
		begin_file(writer);
	}
}

static bool tell_failure(Writer *writer, GError **error)
{
	if (!writer->failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&writer->failure));
	return false;
}

bool writer_flush(Writer *writer, bool sync, GError **error)
{
	writer->syncs |= sync;
	advance(writer);
	if (sync && writer->file && !session_file_sync(writer->file, failure_slot(writer))) {
		/*
		 * End the file. The kernel reports lost pages only once, so a later sync would
		 * succeed without them.
		 */
		end_file(writer, true);
		begin_file(writer);
	}
	return tell_failure(writer, error);
}

bool writer_close(Writer *writer, bool sync, GError **error)
{
	writer->syncs |= sync;
	bool written = (!writer->file && !has_news(writer)) || write_batch(writer);
	end_file(writer, written);
	if (!written) {
		/* The count of what was lost is small, and may fit where the samples did not. */
		begin_file(writer);
		end_file(writer, write_batch(writer));
	}
	return tell_failure(writer, error);
}

static int64_t wall_time(const Writer *writer, uint64_t time)
{
	int64_t wall = (int64_t)(time - writer->clock.monotonic + writer->clock.wall);
	return CLAMP(wall, 0, INT64_MAX - 1);
}

static int64_t slot_time(const Writer *writer, uint64_t time)
{
	int64_t wall = time ? wall_time(writer, time) : 0;
	return wall - wall % (int64_t)writer->header->resolution;
}

void writer_set_clock(Writer *writer, ClockPair clock)
{
	int64_t expected = wall_time(writer, clock.monotonic);
	/*
	 * A pair whose monotonic time is 0 is an exact offset and not a reading of the clocks, so
	 * it gets no tolerance.
	 */
	if (clock.monotonic && expected - CLOCK_TOLERANCE < clock.wall &&
	    clock.wall - CLOCK_TOLERANCE < expected) {
		/* Jitter must not open gaps between intervals. */
		writer->clock = (ClockPair){ clock.monotonic, expected };
		return;
	}
	if (encoder_batch(writer->encoder)->len)
		advance(writer);
	writer->clock = clock;
}

static void add_row(Writer *writer, const Sample *sample, bool is_arc)
{
	encoder_add(writer->encoder, sample, sample->time ? wall_time(writer, sample->time) : 0,
		    is_arc);
	if (encoder_is_due(writer->encoder))
		advance(writer);
}

void writer_add(Writer *writer, const Sample *sample)
{
	add_row(writer, sample, false);
}

void writer_add_arc(Writer *writer, const Sample *arc)
{
	add_row(writer, arc, true);
}

void writer_add_loss(Writer *writer, const Loss *loss)
{
	Loss on_wall = *loss;
	on_wall.time = slot_time(writer, loss->time);
	if (loss->count || loss->duration)
		add_wall_loss(writer, &on_wall);
}

void writer_add_interval(Writer *writer, uint64_t start, uint64_t end)
{
	journal_add_interval(writer->journal,
			     (TimeRange){ wall_time(writer, start), wall_time(writer, end) });
}

static TimeRange wall_range(const Writer *writer, TimeRange range)
{
	return (TimeRange){ wall_time(writer, range.start), wall_time(writer, range.end) };
}

void writer_add_gap(Writer *writer, const Gap *gap)
{
	Gap on_wall = *gap;
	on_wall.range = wall_range(writer, gap->range);
	journal_add_gap(writer->journal, &on_wall);
}

void writer_add_vitals(Writer *writer, const VitalReading *reading)
{
	VitalReading on_wall = *reading;
	on_wall.when = wall_range(writer, reading->when);
	vital_table_add(writer->vitals, &on_wall);
	if (vital_table_pending(writer->vitals) >= MAX_READINGS / 16)
		advance(writer);
}

void writer_add_entry(Writer *writer, const LogEntry *entry)
{
	LogEntry on_wall = *entry;
	on_wall.when = wall_range(writer, entry->when);
	logbook_add(writer->log, &on_wall);
}

void writer_add_exit(Writer *writer, Process *process, uint64_t time)
{
	encoder_add_exit(writer->encoder, process, time);
}

void writer_set_fact(Writer *writer, const char *key, const char *value)
{
	if (value)
		journal_set_fact(writer->journal, key, value);
}

void writer_set_number(Writer *writer, const char *key, int64_t value)
{
	g_autofree char *text = g_strdup_printf("%" PRId64, value);
	writer_set_fact(writer, key, text);
}

void writer_add_note(Writer *writer, const char *note)
{
	writer_set_fact(writer, NOTE_KEY, note);
}

WriterTotals writer_totals(const Writer *writer)
{
	return writer->totals;
}
