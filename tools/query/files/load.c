#include "tools/query/files/load.h"

#include "tools/profile/counters.h"
#include "tools/profile/intake.h"
#include "tools/profile/waiting.h"
#include "tools/query/files/filter.h"
#include "tools/query/files/read_ahead.h"
#include "tools/query/files/runs.h"
#include "tools/query/files/survey.h"
#include "tools/query/files/translation.h"
#include "tools/query/files/truncation.h"

/* Each takes the memory of one file's tables. */
enum {
	FILES_IN_HAND = 2
};

typedef struct {
	Profile *profile;
	const Selection *selection;
	SharedDebug *debug;
	SampleFiles *files;
	Runs *runs;
	size_t most_truncated_file;
	uint64_t most_truncated;
} Loader;

/* The events that a counter's rows go to, each of which may be NO_INDEX. */
typedef struct {
	uint32_t own, wall;
} Destination;

static Destination destination_of(const Loader *loader, const Header *header, uint32_t counter)
{
	Destination to = { NO_INDEX, NO_INDEX };
	GStrv events = loader->selection->events;
	if (!events)
		to.own = profile_add_counter_event(loader->profile, &header->counters[counter]);
	for (; events && *events; events++) {
		if (!counter_is_of_event(header, counter, *events))
			continue;
		if (g_ascii_strcasecmp(*events, WALL_EVENT) == 0)
			to.wall = profile_add_wall_event(loader->profile);
		else
			to.own = profile_add_counter_event(loader->profile,
							   &header->counters[counter]);
	}
	return to;
}

static ReadDetail read_detail(const Loader *loader, const Header *header)
{
	Detail wanted = loader->profile->detail;
	ReadDetail detail = filter_read_detail(loader->selection, header);
	if (wanted.flags & (DETAIL_PID | DETAIL_TID | DETAIL_CPU))
		detail |= READ_IDS;
	if (wanted.bucket_length)
		detail |= READ_TIMES;
	if (wanted.flags & DETAIL_WITHOUT_CODE)
		return detail;
	if (wanted.flags & DETAIL_STACKS)
		detail |= READ_ARCS;
	if (intake_needs_stacks(wanted))
		detail |= READ_STACKS;
	for (uint32_t i = 0; i < header->counter_count; i++)
		if (counter_is_off_cpu(&header->counters[i]) &&
		    selection_has_counter(loader->selection, header, i))
			detail |= READ_STACKS |
				  (wanted.flags & DETAIL_WAITING_THREADS ? READ_IDS : 0);
	return detail | READ_LEAVES;
}

/* A run that did not count an event would otherwise read as one in which it never happened. */
static bool has_wanted_event(const Loader *loader, const Header *header)
{
	uint32_t limit = loader->profile->detail.flags & DETAIL_FIRST_EVENT ? 1 : NO_INDEX;
	for (uint32_t i = 0; i < header->counter_count; i++) {
		Destination to = destination_of(loader, header, i);
		if (MIN(to.own, to.wall) < limit)
			return true;
	}
	return false;
}

static void add_rows(Loader *loader, Reader *reader, const Tables *tables)
{
	Profile *profile = loader->profile;
	const Header *header = reader_header(reader);
	Destination destinations[HEADER_MAX_COUNTERS];
	for (uint32_t i = 0; i < header->counter_count; i++)
		destinations[i] = destination_of(loader, header, i);
	g_autoptr(Filter) filter = filter_new(loader->selection, header, tables, loader->debug);
	g_autoptr(Translation) translation =
		translation_new(profile, header, tables, loader->debug);
	uint32_t run = runs_add_file(loader->runs, header, tables);
	uint32_t timer = header_timer(header);
	uint64_t sampled_time = 0;

	size_t count;
	for (const StoredRow *rows; (rows = reader_next_rows(reader, &count));) {
		for (const StoredRow *row = rows; row < rows + count; row++) {
			uint64_t samples = row->is_arc ? 0 : row->count;
			if (row->counter == timer && !row->is_arc)
				sampled_time += row->weight;
			Destination to = destinations[row->counter];
			if (to.own == NO_INDEX && to.wall == NO_INDEX)
				continue;
			if (!filter_accepts(filter, row)) {
				profile->coverage.unselected += samples;
				continue;
			}
			profile->coverage.samples += samples;
			profile->coverage.truncated += row->cut ? samples : 0;
			profile->cuts[row->cut] += samples;
			if (to.own != NO_INDEX)
				translation_add(translation, row, to.own, run);
			if (to.wall != NO_INDEX)
				translation_add(translation, row, to.wall, run);
		}
	}
	if (profile->detail.flags & DETAIL_CALLERS && !selection_has_filter(loader->selection) &&
	    !selection_has_range(loader->selection))
		translation_add_all_frames(translation);
	translation_finish(translation);
	runs_add_sampled_time(loader->runs, run, sampled_time);
}

static void load_file(Loader *loader, ReadAhead *ahead, size_t index)
{
	Profile *profile = loader->profile;
	g_autoptr(GError) error = NULL;
	Reader *reader;
	const Tables *tables = read_ahead_wait(ahead, &reader, &error);
	uint64_t truncated_before = profile->coverage.truncated;
	if (tables)
		add_rows(loader, reader, tables);
	const char *damage = tables ? reader_damage(reader) : error->message;
	if (damage)
		g_ptr_array_add(profile->damage, g_strdup(damage));
	profile->file_count++;
	profile->file_bytes += reader_size(reader);
	if (profile->coverage.truncated - truncated_before > loader->most_truncated) {
		loader->most_truncated = profile->coverage.truncated - truncated_before;
		loader->most_truncated_file = index;
	}
}

static bool load_chosen(Loader *loader, const GArray *chosen, const Watcher *watcher,
			GError **error)
{
	TimeRange range = { loader->selection->since, loader->selection->until };
	ReadAhead *in_hand[FILES_IN_HAND] = { 0 };
	GError *failure = NULL;
	for (size_t i = 0; i < chosen->len + FILES_IN_HAND; i++) {
		ReadAhead **ahead = &in_hand[i % FILES_IN_HAND];
		if (*ahead && !failure &&
		    watcher_update(watcher, i - FILES_IN_HAND, chosen->len, &failure)) {
			load_file(loader, *ahead, g_array_index(chosen, size_t, i - FILES_IN_HAND));
		}
		g_clear_pointer(ahead, read_ahead_free);
		if (i >= chosen->len || failure)
			continue;
		g_autoptr(Reader) reader = survey_open(
			loader->files, g_array_index(chosen, size_t, i), loader->profile, &failure);
		if (!reader || !has_wanted_event(loader, reader_header(reader)))
			continue;
		ReadDetail detail = read_detail(loader, reader_header(reader));
		*ahead = read_ahead_start(g_steal_pointer(&reader), range, detail, i > 0);
	}
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

bool load_files(Profile *profile, SampleFiles *files, const Query *query, SharedDebug *debug,
		const Watcher *watcher, GError **error)
{
	const Selection *selection = &query->selection;
	g_autoptr(Runs) runs = runs_new(profile, !selection_has_range(selection));
	Loader loader = { profile, selection, debug, files, runs, 0, 0 };
	g_autoptr(GArray) chosen = survey_files(files, selection, profile, error);
	if (!chosen || !load_chosen(&loader, chosen, watcher, error))
		return false;
	runs_finish(runs);
	if (coverage_has_notable_truncation(&profile->coverage)) {
		g_autoptr(Reader) reader =
			sample_files_reader(files, loader.most_truncated_file, NULL);
		if (reader)
			truncation_explain(profile, reader, selection, debug);
	}
	return true;
}
