#include "tools/import/perf_import.h"

#include "daemon/collect/collector.h"
#include "tools/import/binary_search.h"
#include "tools/import/perf_data.h"
#include "tools/import/perf_kernel.h"
#include "tools/output/progress.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
	RESOLUTION = NS_PER_SECOND / 100, /* that of tally record */
	RECORDS_PER_PROGRESS = 1024,
};

typedef struct {
	Import *import;
	PerfData *data;
	const PerfHeader *header;
	struct stat status; /* of the file */
	PerfKernel *kernel;
	GHashTable *missing; /* paths */
	GStringChunk *strings;
	RecordSource sources[PERF_MAX_EVENTS];
	CounterInfo counters[PERF_MAX_EVENTS];
	Replay replay;
	Collector *collector;
} Perf;

static ElfFile *open_vdso(const Perf *perf, const Identity *identity)
{
	g_autoptr(ElfFile) own = elf_file_own_vdso(NULL);
	if (identity->kind == IDENTITY_NONE)
		return perf_kernel_is_running(perf->kernel) ? g_steal_pointer(&own) : NULL;
	if (own && is_recorded_build(identity, &elf_file_info(own)->identity))
		return g_steal_pointer(&own);
	g_autofree char *path = perf_cache_path(identity, "vdso");
	g_autoptr(GMappedFile) copy = g_mapped_file_new(path, false, NULL);
	g_autoptr(GBytes) bytes = copy ? g_mapped_file_get_bytes(copy) : NULL;
	return bytes ? elf_file_from_bytes(bytes, IMAGE_VDSO, "[vdso]", NULL) : NULL;
}

static ElfFile *open_binary(void *context, const char *path, uint64_t inode, uint64_t offset,
			    Identity *identity)
{
	Perf *perf = context;
	const Identity *listed = g_hash_table_lookup(perf->header->build_ids, path);
	if (listed && identity->kind == IDENTITY_NONE)
		*identity = *listed;
	if (g_str_equal(path, "[vdso]"))
		return open_vdso(perf, identity);
	RecordedBinary binary = { path, offset, *identity, 0, inode, perf->status.st_mtime };
	ElfFile *file = binary_search(perf->import->options, &binary);
	if (!file && g_path_is_absolute(path))
		g_hash_table_add(perf->missing, g_strdup(path));
	return file;
}

static Frame kernel_frame(void *context, uint64_t address)
{
	return perf_kernel_frame(((Perf *)context)->kernel, address);
}

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* perf adds modifiers of its own, as in "cpu-clock:pppH", which say nothing of what was counted. */
static char *event_name(const PerfEvent *event)
{
	if (!event->name)
		return g_strdup_printf("event-%u-0x%" PRIx64, event->attr.type,
				       (uint64_t)event->attr.config);
	char *name = g_strdup(event->name), *colon = strrchr(name, ':');
	if (!colon || colon[1 + strspn(colon + 1, "ukhpPGHS")])
		return name;
	char *kept = colon + 1;
	for (const char *letter = kept; *letter; letter++)
		if (strchr("ukh", *letter))
			*kept++ = *letter;
	*(kept == colon + 1 ? colon : kept) = '\0';
	return name;
}

static CounterInfo counter_of(Perf *perf, const PerfEvent *event)
{
	const struct perf_event_attr *attr = &event->attr;
	g_autofree char *name = event_name(event);
	bool timer = is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
		     is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
	return (CounterInfo){
		.name = g_string_chunk_insert(perf->strings, name),
		.unit = timer ? "ns" : "",
		.type = attr->type,
		.config = attr->config,
		.period = attr->freq ? 0 : attr->sample_period,
		.frequency = attr->freq ? attr->sample_freq : 0,
		.flags = (attr->exclude_user ? 0 : COUNTS_USER) |
			 (attr->exclude_kernel ? 0 : COUNTS_KERNEL) |
			 (attr->exclude_hv ? 0 : COUNTS_HYPERVISOR),
	};
}

/* Events that take no samples get no counter. Gives the number of those that do. */
static size_t add_counters(Perf *perf)
{
	size_t count = 0;
	for (size_t i = 0; i < perf->header->events->len; i++) {
		const PerfEvent *event = perf->header->events->pdata[i];
		perf->sources[i] = (RecordSource){ .attr = event->attr };
		if (is_software(&event->attr, PERF_COUNT_SW_DUMMY))
			continue;
		CounterInfo counter = counter_of(perf, event);
		if (event->attr.sample_period == 0) {
			import_note(
				perf->import,
				"%s is left out: it was only read in the samples of another event.",
				counter.name);
			continue;
		}
		perf->sources[i].counter = count;
		perf->counters[count++] = counter;
	}
	return count;
}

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
			  .counter_count = add_counters(perf),
			  .counters = perf->counters };
	if (header.counter_count == 0)
		return import_fail(error, "none of its events takes samples");
	perf->replay = (Replay){ open_binary, kernel_frame, perf };
	CollectorOptions options = { .machine.replay = &perf->replay };
	if (!find_architecture(from->architecture, &options.machine.architecture, error))
		return false;
	perf->collector = collector_new(&options, perf->import->session, &header);
	writer_set_clock(collector_writer(perf->collector), clock_of(perf));
	return true;
}

static void feed(Perf *perf, const PerfEvent *event, const PerfRecord *record)
{
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool kernel_map = (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
			  mode == PERF_RECORD_MISC_KERNEL;
	SideRecord side;
	if (!kernel_map && record->type != PERF_RECORD_KSYMBOL)
		collector_feed(perf->collector, &perf->sources[event->index], record);
	else if (!side_record_decode(&event->attr, record, &side))
		return;
	else if (kernel_map)
		perf_kernel_add_map(perf->kernel, &side.map);
	else
		perf_kernel_add_symbol(perf->kernel, &side.symbol);
}

static bool feed_all(Perf *perf, GError **error)
{
	g_auto(Progress) progress = progress_start(perf->status.st_size ? "Importing" : NULL);
	GError *failure = NULL;
	const PerfRecord *record;
	const PerfEvent *event;
	uint64_t first = UINT64_MAX, last = 0;
	for (uint64_t count = 0; (record = perf_data_next(perf->data, &event, &failure)); count++) {
		feed(perf, event, record);
		if (record->type == PERF_RECORD_SAMPLE) {
			uint64_t time = perf_record_time(record, event);
			first = MIN(first, time);
			last = MAX(last, time);
		}
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_update(&progress, perf_data_bytes_read(perf->data),
					perf->status.st_size);
	}
	collector_finish(perf->collector);
	if (last)
		writer_add_interval(collector_writer(perf->collector), first, last + 1);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static const char *unwinder_of(const Perf *perf)
{
	uint64_t fields = 0;
	for (size_t i = 0; i < perf->header->events->len; i++)
		fields |= perf->sources[i].attr.sample_type;
	return fields & PERF_SAMPLE_STACK_USER	? "copy"
	       : fields & PERF_SAMPLE_CALLCHAIN ? "fp"
						: "none";
}

static void perf_free(Perf *perf)
{
	g_clear_pointer(&perf->collector, collector_free);
	g_clear_pointer(&perf->kernel, perf_kernel_free);
	g_clear_pointer(&perf->data, perf_data_free);
	g_hash_table_unref(perf->missing);
	g_string_chunk_free(perf->strings);
	g_free(perf);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Perf, perf_free)

bool perf_import(Import *import, GError **error)
{
	g_autoptr(Perf) perf = g_new0(Perf, 1);
	perf->import = import;
	perf->missing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	perf->strings = g_string_chunk_new(256);
	perf->data = perf_data_open(import->file, error);
	if (!perf->data)
		return false;
	perf->header = perf_data_header(perf->data);
	fstat(fileno(import->file), &perf->status);
	perf->kernel = perf_kernel_new(import, perf->header, perf->status.st_mtime);
	if (!start_collector(perf, error) || !feed_all(perf, error))
		return false;

	perf_kernel_add_notes(perf->kernel);
	note_missing_binaries(import, perf->missing,
			      g_hash_table_size(perf->header->build_ids) ? "build-id" : "inode");
	Writer *writer = collector_writer(perf->collector);
	writer_set_fact(writer, FACT_UNWINDER, unwinder_of(perf));
	return import_close_writer(import, writer, "perf.data", error);
}
