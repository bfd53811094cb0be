#include "tools/query/files/lanes.h"

#include "tools/profile/merge.h"

#include <sched.h>

enum {
	/* What the files in hand may take together, and what one takes for each byte of its own. */
	LANES_MAX_SIZE = 128 << 20,
	LANE_BASE_SIZE = 4 << 20,
	BYTES_WITH_STACKS = 32,
	BYTES_WITHOUT_STACKS = 4,
	WATCH_US = 50000,
};

static const Part *part_of(const Pass *pass, const GArray *files, size_t index)
{
	return &pass->plan->parts[g_array_index(files, LaneFile, index).part];
}

static size_t count_cores(void)
{
	cpu_set_t allowed;
	return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
								   : g_get_num_processors();
}

static size_t count_lanes(const Pass *pass, Detail detail, const GArray *files)
{
	/* Each lane would hold most stacks again, and joining them is as slow as reading them. */
	if (detail.flags & DETAIL_STACKS)
		return 1;
	uint64_t largest = 0;
	for (size_t i = 0; i < files->len; i++) {
		const Part *part = part_of(pass, files, i);
		bool stacks =
			part->header && pass_read_detail(pass, detail, part->header) & ~READ_LEAVES;
		largest = MAX(largest,
			      part->size * (stacks ? BYTES_WITH_STACKS : BYTES_WITHOUT_STACKS));
	}
	size_t most = MIN(count_cores(), MAX(LANES_MAX_SIZE / (LANE_BASE_SIZE + largest), 2));
	return CLAMP(files->len, 1, most);
}

static Profile *profile_like(const Pass *pass, const Profile *first)
{
	Profile *profile = profile_new(first->detail);
	profile_use_debug_info(profile, pass->debug, !pass->selection->no_inline);
	for (uint32_t i = 0; i < first->event_count; i++)
		profile_add_event(profile, &first->events[i]);
	return profile;
}

/* Consecutive files, so that joining the lanes in order gives what one lane would. */
static void share_out(const Pass *pass, GArray *files, uint64_t bytes, Lane *lanes, size_t count)
{
	uint64_t given = 0;
	for (size_t i = 0, lane = 0; i < files->len; i++) {
		uint64_t size = part_of(pass, files, i)->size;
		if (lanes[lane].file_count && lane + 1 < count &&
		    given + size / 2 >= bytes * (lane + 1) / count)
			lane++;
		if (!lanes[lane].file_count++)
			lanes[lane].files = &g_array_index(files, LaneFile, i);
		given += size;
	}
}

typedef struct {
	Lane *lane;
	GAsyncQueue *finished;
	GThread *thread;
} Worker;

static void *work(void *data)
{
	Worker *worker = data;
	lane_read(worker->lane);
	g_async_queue_push(worker->finished, worker);
	return NULL;
}

static bool run_lanes(Lane *lanes, size_t count, uint64_t bytes, const Watcher *watcher,
		      GError **error)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autofree Worker *workers = g_new(Worker, count);
	LaneCounts *counts = lanes[0].counts;
	g_autoptr(GError) failure = NULL;
	counts->stop = !watcher_update(watcher, 0, bytes, &failure);
	for (size_t i = 0; i < count; i++) {
		workers[i] = (Worker){ &lanes[i], finished, NULL };
		workers[i].thread = g_thread_try_new("lane", work, &workers[i], NULL);
		if (!workers[i].thread)
			work(&workers[i]);
	}
	for (size_t left = count; left > 0;) {
		if (g_async_queue_timeout_pop(finished, WATCH_US))
			left--;
		else if (!failure && !watcher_update(watcher, counts->bytes_read, bytes, &failure))
			counts->stop = true;
	}
	for (size_t i = 0; i < count; i++) {
		g_clear_pointer(&workers[i].thread, g_thread_join);
		if (!failure)
			failure = g_steal_pointer(&lanes[i].error);
		g_clear_error(&lanes[i].error);
	}
	if (!failure)
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

bool lanes_read(const Pass *pass, GArray *files, Profile *profile, Spread *spread,
		const Watcher *watcher, GError **error)
{
	uint64_t bytes = 0;
	for (size_t i = 0; i < files->len; i++)
		bytes += part_of(pass, files, i)->size;
	size_t count = count_lanes(pass, profile->detail, files);
	LaneCounts counts = { 0 };
	g_autofree Lane *lanes = g_new(Lane, count);
	for (size_t i = 0; i < count; i++)
		lanes[i] = (Lane){ .pass = pass,
				   .counts = &counts,
				   .reads_ahead = count == 1,
				   .profile = i ? profile_like(pass, profile) : profile,
				   .spread = spread_make() };
	share_out(pass, files, bytes, lanes, count);

	bool done = run_lanes(lanes, count, bytes, watcher, error);
	for (size_t i = 0; i < count; i++) {
		g_auto(Spread) of_lane = lanes[i].spread;
		g_autoptr(Profile) part = i ? lanes[i].profile : NULL;
		spread_merge(spread, &of_lane);
		if (done && part)
			profile_merge(profile, part);
	}
	return done;
}
