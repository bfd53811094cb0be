#include "tools/query/files/lane.h"

#include "tools/profile/counters.h"
#include "tools/query/files/filter.h"
#include "tools/query/files/read_ahead.h"
#include "tools/query/files/survey.h"
#include "tools/query/files/translation.h"

enum {
	FILES_IN_HAND = 2, /* when it reads ahead */
	ROWS_PER_CHECK = 1 << 14,
};

/* One file while its rows are taken. */
typedef struct {
	Lane *lane;
	LaneFile *file;
	Filter *filter;
	Translation *translation;
	GRand *random;
	bool is_exact; /* for this query, whatever its rows say */
	CounterEvents events[HEADER_MAX_COUNTERS];
} Taker;

static bool may_go_on(Lane *lane)
{
	size_t size = profile_size(lane->profile), growth = size - lane->profile_size;
	lane->profile_size = size;
	if (atomic_fetch_add(&lane->counts->profiles_size, growth) + growth > PROFILE_MAX_SIZE &&
	    !lane->error)
		g_set_error(&lane->error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE,
			    "the answer is too large");
	if (lane->error)
		lane->counts->stop = true;
	return !lane->counts->stop;
}

static void add_to_event(Taker *taker, const StoredRow *row, uint32_t event)
{
	if (event == NO_INDEX)
		return;
	translation_add(taker->translation, row, event, taker->file->run);
	if (row->estimated)
		spread_add(&taker->lane->spread, event, row->weight);
}

static void take_row(Taker *taker, StoredRow row)
{
	Lane *lane = taker->lane;
	Profile *profile = lane->profile;
	CounterEvents to = taker->events[row.counter];
	if (to.own == NO_INDEX && to.wall == NO_INDEX)
		return;
	row.estimated &= !taker->is_exact;
	lane->spread.met_estimate |= row.estimated;
	if (!filter_accepts(taker->filter, &row)) {
		profile->coverage.unselected += row.is_arc ? 0 : row.count;
		return;
	}
	bool is_kept = !lane->pass->thinning || row_thin(&row, lane->pass->thinning, taker->random);
	lane->spread.met_estimate |= row.estimated || !is_kept;
	if (!is_kept)
		return;

	uint64_t samples = row.is_arc ? 0 : row.count;
	profile->coverage.samples += samples;
	profile->coverage.truncated += row.cut ? samples : 0;
	profile->cuts[row.cut] += samples;
	add_to_event(taker, &row, to.own);
	add_to_event(taker, &row, to.wall);
}

static void choose_events(Taker *taker, const Header *header)
{
	const Pass *pass = taker->lane->pass;
	for (uint32_t i = 0; i < header->counter_count; i++) {
		bool is_taken = pass->take &
				(counter_is_off_cpu(&header->counters[i]) ? TAKE_WAITS : TAKE_WORK);
		taker->events[i] =
			is_taken ? profile_counter_events(taker->lane->profile,
							  pass->selection->events, header, i)
				 : (CounterEvents){ NO_INDEX, NO_INDEX };
	}
}

static void take_rows(Lane *lane, LaneFile *file, Reader *reader, const Tables *tables)
{
	const Pass *pass = lane->pass;
	Profile *profile = lane->profile;
	const Header *header = reader_header(reader);
	g_autoptr(Filter) filter = filter_new(pass->selection, header, tables, pass->debug);
	g_autoptr(Translation) translation = translation_new(profile, header, tables, pass->debug);
	/* The same question gets the same answer. */
	g_autoptr(GRand) random =
		g_rand_new_with_seed_array((guint32[]){ header->run, header->sequence }, 2);
	Taker taker = {
		lane,	file,
		filter, translation,
		random, .is_exact = header->summary.level && pass->plan->parts[file->part].exact
	};
	choose_events(&taker, header);

	uint32_t timer = header_timer(header);
	uint64_t sampled_time = 0, truncated_before = profile->coverage.truncated;
	size_t count, taken = 0;
	for (const StoredRow *rows; (rows = reader_next_rows(reader, &count));) {
		for (const StoredRow *row = rows; row < rows + count; row++) {
			sampled_time += row->counter == timer && !row->is_arc ? row->weight : 0;
			take_row(&taker, *row);
			/* Inclusive sums grow only at the end of a file. */
			if (++taken % ROWS_PER_CHECK == 0 && !profile->inclusion &&
			    !may_go_on(lane))
				return;
		}
	}
	if (profile->detail.flags & DETAIL_CALLERS && !selection_has_filter(pass->selection) &&
	    !selection_has_range(pass->selection))
		translation_add_all_frames(translation);
	translation_finish(translation);
	file->notes = run_notes_new(tables, sampled_time);
	file->truncated = profile->coverage.truncated - truncated_before;
}

static ReadAhead *start_file(Lane *lane, LaneFile *file, const Pass *pass, bool in_background)
{
	g_autoptr(GError) error = NULL;
	Reader *reader = plan_reader(pass->plan, file->part, &error);
	if (reader) {
		TimeRange range = { pass->selection->since, pass->selection->until };
		ReadDetail detail =
			pass_read_detail(pass, lane->profile->detail, reader_header(reader));
		return read_ahead_start(reader, range, detail, in_background);
	}
	if (error_is_damage(error))
		file->damage = g_strdup(error->message);
	else if (!lane->error)
		lane->error = g_steal_pointer(&error);
	return NULL;
}

static void read_file(Lane *lane, LaneFile *file, ReadAhead *ahead)
{
	g_autoptr(GError) error = NULL;
	Reader *reader;
	const Tables *tables = read_ahead_wait(ahead, &reader, &error);
	if (tables)
		take_rows(lane, file, reader, tables);
	file->damage = g_strdup(tables ? reader_damage(reader) : error->message);
	lane->counts->bytes_read += lane->pass->plan->parts[file->part].size;
}

void lane_read(Lane *lane)
{
	size_t in_hand = lane->reads_ahead ? FILES_IN_HAND : 1;
	ReadAhead *started[FILES_IN_HAND] = { 0 };
	for (size_t i = 0; i < lane->file_count + in_hand; i++) {
		ReadAhead **ahead = &started[i % in_hand];
		if (*ahead && may_go_on(lane))
			read_file(lane, &lane->files[i - in_hand], *ahead);
		g_clear_pointer(ahead, read_ahead_free);
		if (may_go_on(lane) && i < lane->file_count)
			*ahead = start_file(lane, &lane->files[i], lane->pass,
					    lane->reads_ahead && i > 0);
	}
}
