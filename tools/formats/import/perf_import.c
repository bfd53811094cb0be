#include "tools/formats/import/perf_import.h"

#include "tools/cli/progress.h"
#include "tools/cli/temporary.h"
#include "tools/formats/import/perf_counters.h"
#include "tools/formats/import/perf_data.h"
#include "tools/formats/import/perf_deferred.h"
#include "tools/formats/import/perf_replay.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
	RESOLUTION = NS_PER_SECOND / 100,
	RECORDS_PER_PROGRESS = 1024,
	MISC_FILTERED = 1 << 15, /* samples that perf record --filter dropped on purpose */
};

typedef struct {
	Import *import;
	PerfData *data;
	const PerfHeader *header;
	struct stat status; /* of the file */
	PerfReplay *replay;
	PerfCounters *counters;
	Collector *collector;
	uint64_t first_time, last_time; /* of samples */
	/*
	 * Lost samples, counted twice: by the kernel's records as losses happen, which miss the
	 * last one, and by the totals that perf adds at its end.
	 */
	uint64_t lost_told, lost_in_all;
} Perf;

static bool find_architecture(const char *name, uint16_t *architecture, GError **error)
{
	if (!name || g_str_equal(name, "x86_64"))
		*architecture = EM_X86_64;
	else if (g_str_equal(name, "aarch64"))
		*architecture = EM_AARCH64;
	else
		return import_fail(error, "it was recorded on %s, and tally reads x86-64 and arm64",
				   name);
	return true;
}

/* Unless it was given --clockid, perf stores no date, and the file's own is the best there is. */
static ClockPair clock_of(const Perf *perf)
{
	if (perf->header->clock.wall)
		return perf->header->clock;
	uint64_t last = perf->header->last_sample_time;
	return (ClockPair){ last ? last : perf_data_first_time(perf->data),
			    perf->status.st_mtim.tv_sec * NS_PER_SECOND +
				    perf->status.st_mtim.tv_nsec };
}

static bool start_collector(Perf *perf, GError **error)
{
	const PerfHeader *from = perf->header;
	Header header = { .host = from->host,
			  .architecture = from->architecture,
			  .kernel_release = from->kernel_release,
			  .cpu_type = from->cpu_type,
			  .cpu_count = from->cpu_count,
			  .resolution = RESOLUTION,
			  .counter_count = perf->counters->count,
			  .counters = perf->counters->counters };
	if (header.counter_count == 0)
		return import_fail(error, "none of its events takes samples");
	CollectorOptions options = { .machine.replay = &perf->replay->replay };
	if (!find_architecture(from->architecture, &options.machine.architecture, error))
		return false;
	perf->collector = collector_new(&options, perf->import->session, &header);
	writer_set_clock(collector_writer(perf->collector), clock_of(perf));
	return true;
}

/* Gives false for a record that is the collector's to read. */
static bool take_side_record(Perf *perf, const PerfEvent *event, const PerfRecord *record)
{
	bool of_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	SideRecord side;
	if (!side_record_decode(&event->attr, record, &side))
		return false;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (of_kernel)
			perf_kernel_add_map(perf->replay->kernel, &side.map);
		return of_kernel;
	case PERF_RECORD_KSYMBOL:
		perf_kernel_add_symbol(perf->replay->kernel, &side.symbol);
		return true;
	case PERF_RECORD_LOST:
		perf->lost_told += side.lost;
		return false;
	case PERF_RECORD_LOST_SAMPLES:
		if (side.stamp.time == 0 && !(record->misc & MISC_FILTERED))
			perf->lost_in_all += side.lost;
		return side.stamp.time == 0;
	default:
		return false;
	}
}

static void feed(void *data, const PerfEvent *event, const PerfRecord *record)
{
	Perf *perf = data;
	if (record->type == PERF_RECORD_SAMPLE) {
		uint64_t time = perf_record_time(record, event);
		perf->first_time = MIN(perf->first_time, time);
		perf->last_time = MAX(perf->last_time, time);
	} else if (take_side_record(perf, event, record)) {
		return;
	}
	collector_feed(perf->collector, &perf->counters->sources[event->index], record);
}

static bool feed_all(Perf *perf, GError **error)
{
	g_auto(Progress) progress = progress_start(perf->status.st_size ? "Importing" : NULL);
	g_autoptr(PerfDeferred) deferred = perf_deferred_new(feed, perf);
	GError *failure = NULL;
	const PerfRecord *record;
	const PerfEvent *event;
	for (uint64_t count = 0; (record = perf_data_next(perf->data, &event, &failure)); count++) {
		perf_deferred_add(deferred, event, record);
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_update(&progress, perf_data_bytes_read(perf->data),
					perf->status.st_size);
	}
	uint64_t unmatched = perf_deferred_finish(deferred);
	if (unmatched)
		import_note(
			perf->import,
			"Samples without their user callers, which perf deferred and did not store: %" PRIu64
			".",
			unmatched);
	collector_finish(perf->collector);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static void perf_clear(Perf *perf)
{
	g_clear_pointer(&perf->collector, collector_free);
	g_clear_pointer(&perf->replay, perf_replay_free);
	g_clear_pointer(&perf->counters, perf_counters_free);
	g_clear_pointer(&perf->data, perf_data_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Perf, perf_clear)

bool perf_import(Import *import, GError **error)
{
	g_auto(Perf) perf = { import, .first_time = UINT64_MAX,
			      .data = perf_data_open(import->file, error) };
	if (!perf.data)
		return false;
	perf.header = perf_data_header(perf.data);
	fstat(fileno(import->file), &perf.status);
	/* Ctrl-C is how a perf record that feeds us is ended; then the rest of its data comes. */
	if (S_ISFIFO(perf.status.st_mode))
		signal_outlive_one_interrupt();
	perf.replay = perf_replay_new(import, perf.header, perf.status.st_mtime);
	perf.counters = perf_counters_new(import, perf.header);
	if (!start_collector(&perf, error) || !feed_all(&perf, error))
		return false;

	perf_replay_add_notes(perf.replay);
	Writer *writer = collector_writer(perf.collector);
	if (perf.last_time)
		writer_add_interval(writer, perf.first_time, perf.last_time + 1);
	if (perf.lost_in_all > perf.lost_told)
		writer_add_loss(writer, &(Loss){ .time = perf.last_time,
						 .reason = LOSS_RING,
						 .count = perf.lost_in_all - perf.lost_told });
	writer_set_fact(writer, FACT_UNWINDER, perf.counters->unwinder);
	return import_close_writer(import, writer, "perf.data", error);
}
