#include "tools/query/files/worker.h"

#include "tools/profile/counters.h"
#include "tools/query/files/filter.h"
#include "tools/query/files/read_ahead.h"
#include "tools/query/files/row_copier.h"
#include "tools/query/files/subsampler.h"
#include "tools/query/files/survey.h"

enum {
	FILES_IN_HAND = 2, /* files that are open at once when a worker reads ahead */
	ROWS_PER_CHECK = 1 << 14,
};

/* One file while its rows are taken. */
typedef struct {
	Worker *worker;
	PassFile *file;
	Filter *filter;
	RowCopier *copier;
	Subsampler *subsampler; /* NULL to keep every row */
	bool is_exact; /* a summary that is exact for this query, even if rows say `estimated` */
	uint64_t resolution;
	CounterEvents events[HEADER_MAX_COUNTERS];
} OpenFile;

static bool may_go_on(Worker *worker)
{
	size_t size = profile_size(worker->profile), growth = size - worker->profile_size;
	worker->profile_size = size;
	size_t all = atomic_fetch_add(&worker->counts->profiles_size, growth) + growth;
	if (!worker->error)
		query_check_size(all, &worker->error);
	if (worker->error)
		worker->counts->stop = true;
	return !worker->counts->stop;
}

static void add_to_event(OpenFile *open, const StoredRow *row, uint32_t event)
{
	if (event == NO_INDEX)
		return;
	if (row_copier_add(open->copier, row, event, open->file->run) && row->estimated)
		uncertainty_add(&open->worker->uncertainty, event, row->weight);
}

static void add_row(OpenFile *open, const StoredRow *row)
{
	open->worker->uncertainty.met_estimate |= row->estimated;
	add_to_event(open, row, open->events[row->counter].own);
	add_to_event(open, row, open->events[row->counter].wall);
}

/*
 * A wait adds to the count of samples where it ends. One that outlasts the range would then have
 * time but no count, so the caller counts it here.
 */
static bool outlasts_range(const OpenFile *open, const StoredRow *row)
{
	int64_t last = row->time + (int64_t)(row->more_slots * open->resolution);
	return row->longest_ms && !row->count && row->wait != WAIT_RUN_QUEUE &&
	       (uint64_t)open->worker->pass->selection->until - last <= open->resolution;
}

static void take_row(OpenFile *open, StoredRow row)
{
	Profile *profile = open->worker->profile;
	CounterEvents to = open->events[row.counter];
	if (to.own == NO_INDEX && to.wall == NO_INDEX)
		return;
	row.estimated &= !open->is_exact;
	row.count += outlasts_range(open, &row);
	uint64_t samples = row.is_arc ? 0 : row.count;
	if (!filter_accepts(open->filter, &row)) {
		/* A summary's draw stands only for samples of its own cgroup. */
		if (row.estimated && filter_accepts_cgroup(open->filter, &row))
			uncertainty_pass_over(&open->worker->uncertainty, MIN(to.own, to.wall),
					      row.weight);
		profile->coverage.unselected += samples;
		if (!row.is_arc && filter_accepts_unfocused(open->filter, &row)) {
			profile_add_unfocused(profile, to.own, (Weight){ row.count, row.weight });
			profile_add_unfocused(profile, to.wall, (Weight){ row.count, row.weight });
		}
		return;
	}
	profile->coverage.samples += samples;
	profile->coverage.truncated += row.cut ? samples : 0;
	profile->cuts[row.cut] += samples;
	if (!open->subsampler || subsampler_add(open->subsampler, &row))
		add_row(open, &row);
}

static void choose_events(OpenFile *open, const Header *header)
{
	const Pass *pass = open->worker->pass;
	for (uint32_t i = 0; i < header->counter_count; i++) {
		bool is_taken = pass->take &
				(counter_is_off_cpu(&header->counters[i]) ? TAKE_WAITS : TAKE_WORK);
		open->events[i] =
			is_taken ? profile_counter_events(open->worker->profile,
							  pass->selection->events, header, i)
				 : (CounterEvents){ NO_INDEX, NO_INDEX };
	}
}

static void take_rows(Worker *worker, PassFile *file, Reader *reader, const Tables *tables)
{
	const Pass *pass = worker->pass;
	Profile *profile = worker->profile;
	const Header *header = reader_header(reader);
	g_autoptr(Filter) filter = filter_new(pass->selection, header, tables, pass->debug);
	g_autoptr(RowCopier) copier = row_copier_new(profile, header, tables, pass->debug);
	g_autoptr(Subsampler) subsampler =
		pass->samples_per_draw > 1 ? subsampler_new(header, pass->samples_per_draw) : NULL;
	bool is_exact = header->summary.level && pass->plan->parts[file->part].exact;
	OpenFile open = { worker,
			  file,
			  filter,
			  copier,
			  subsampler,
			  .is_exact = is_exact,
			  .resolution = header->resolution };
	choose_events(&open, header);

	uint32_t timer = header_timer(header);
	uint64_t sampled_time = 0, truncated_before = profile->coverage.truncated;
	size_t count, taken = 0;
	for (const StoredRow *rows; (rows = reader_next_rows(reader, &count));) {
		for (const StoredRow *row = rows; row < rows + count; row++) {
			sampled_time += row->counter == timer && !row->is_arc ? row->weight : 0;
			take_row(&open, *row);
			/* Inclusive sums grow only at the end of a file. */
			if (++taken % ROWS_PER_CHECK == 0 && !profile->inclusive_sums &&
			    !may_go_on(worker))
				return;
		}
	}
	for (StoredRow drawn; subsampler && subsampler_finish_cell(subsampler, &drawn);)
		add_row(&open, &drawn);
	if (profile->detail.flags & DETAIL_ALL_FRAMES && !selection_has_filter(pass->selection) &&
	    !selection_has_range(pass->selection))
		row_copier_add_all_frames(copier);
	row_copier_finish(copier);
	file->facts = run_facts_new(tables, sampled_time);
	file->truncated = profile->coverage.truncated - truncated_before;
}

static ReadAhead *start_file(Worker *worker, PassFile *file, bool in_background)
{
	const Pass *pass = worker->pass;
	g_autoptr(GError) error = NULL;
	Reader *reader = read_plan_reader(pass->plan, file->part, &error);
	if (reader) {
		TimeRange range = { pass->selection->since, pass->selection->until };
		ReadDetail detail =
			pass_read_detail(pass, worker->profile->detail, reader_header(reader));
		return read_ahead_start(reader, range, detail, in_background);
	}
	if (error_is_damage(error))
		file->damage = g_strdup(error->message);
	else if (!worker->error)
		worker->error = g_steal_pointer(&error);
	return NULL;
}

static void read_file(Worker *worker, PassFile *file, ReadAhead *ahead)
{
	g_autoptr(GError) error = NULL;
	Reader *reader;
	const Tables *tables = read_ahead_wait(ahead, &reader, &error);
	if (tables)
		take_rows(worker, file, reader, tables);
	file->damage = g_strdup(tables ? reader_damage(reader) : error->message);
	worker->counts->bytes_read += worker->pass->plan->parts[file->part].size;
}

void worker_read(Worker *worker)
{
	size_t in_hand = worker->reads_ahead ? FILES_IN_HAND : 1;
	ReadAhead *started[FILES_IN_HAND] = { 0 };
	for (size_t i = 0; i < worker->file_count + in_hand; i++) {
		ReadAhead **ahead = &started[i % in_hand];
		if (*ahead && may_go_on(worker))
			read_file(worker, &worker->files[i - in_hand], *ahead);
		g_clear_pointer(ahead, read_ahead_free);
		if (may_go_on(worker) && i < worker->file_count)
			*ahead =
				start_file(worker, &worker->files[i], worker->reads_ahead && i > 0);
	}
}
