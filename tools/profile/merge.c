#include "tools/profile/merge.h"

#include "tools/profile/builder.h"
#include "tools/profile/inclusive_sums.h"

/* Each takes an index in the part to one in the profile. */
typedef struct {
	uint32_t *events, *frames, *nodes, *threads;
} Maps;

static void maps_clear(Maps *maps)
{
	g_free(maps->events);
	g_free(maps->frames);
	g_free(maps->nodes);
	g_free(maps->threads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Maps, maps_clear)

static uint32_t *merge_events(Profile *profile, const Profile *part)
{
	uint32_t *events = g_new(uint32_t, part->event_count);
	for (uint32_t i = 0; i < part->event_count; i++) {
		events[i] = profile_add_event(profile, &part->events[i]);
		profile_add_unfocused(profile, events[i], part->events[i].unfocused);
		profile_leave_out_idle(profile, events[i], part->events[i].idle);
	}
	return events;
}

static uint32_t *merge_frames(Profile *profile, const Profile *part)
{
	g_autofree uint32_t *images = g_new(uint32_t, part->image_count);
	for (uint32_t i = 0; i < part->image_count; i++) {
		images[i] = profile_add_image(profile, &part->images[i].info);
		if (!profile->images[images[i]].executable)
			profile_set_image_executable(profile, images[i],
						     part->images[i].executable);
	}
	g_autofree uint32_t *functions = g_new(uint32_t, part->function_count);
	for (uint32_t i = 0; i < part->function_count; i++)
		functions[i] = profile_add_function(profile, images[part->functions[i].image],
						    &part->functions[i].range);
	uint32_t *frames = g_new(uint32_t, part->frame_count);
	for (uint32_t i = 0; i < part->frame_count; i++) {
		ProfileFrame frame = part->frames[i];
		frames[i] = profile_add_frame(profile, functions[frame.function], frame.offset,
					      frame.is_return);
	}
	return frames;
}

static uint32_t *merge_nodes(Profile *profile, const Profile *part, const uint32_t *frames)
{
	uint32_t *nodes = g_new(uint32_t, part->node_count);
	for (uint32_t i = 0; i < part->node_count; i++) {
		ProfileNode node = part->nodes[i];
		nodes[i] = profile_add_node(profile,
					    node.parent == NO_INDEX ? NO_INDEX : nodes[node.parent],
					    frames[node.frame]);
	}
	return nodes;
}

static uint32_t merge_waker(Profile *profile, ProfileWaker waker, const uint32_t *frames)
{
	waker.frame = waker.frame == NO_INDEX ? NO_INDEX : frames[waker.frame];
	return profile_add_waker(profile, &waker);
}

static uint32_t *merge_threads(Profile *profile, const Profile *part, const uint32_t *frames)
{
	g_autofree uint32_t *processes = g_new(uint32_t, part->process_count);
	for (uint32_t i = 0; i < part->process_count; i++) {
		ProfileProcess process = part->processes[i];
		process.parent = process.parent == NO_INDEX ? NO_INDEX : processes[process.parent];
		processes[i] = profile_add_process(profile, &process);
	}
	uint32_t *threads = g_new(uint32_t, part->thread_count);
	for (uint32_t i = 0; i < part->thread_count; i++) {
		ProfileThread thread = part->threads[i];
		thread.process = processes[thread.process];
		if (thread.waker)
			thread.waker =
				1 + merge_waker(profile, part->wakers[thread.waker - 1], frames);
		/*
		 * This function drops the fewest fields, and the part has already dropped those
		 * that are not wanted.
		 */
		threads[i] = profile_add_waiting_thread(profile, &thread);
	}
	return threads;
}

static void merge_rows(Profile *profile, const Profile *part, const Maps *maps)
{
	for (uint32_t i = 0; i < part->row_count; i++) {
		ProfileRow row = part->rows[i];
		row.event = maps->events[row.event];
		row.thread = maps->threads[row.thread];
		row.stack = maps->nodes[row.stack];
		profile_add_row(profile, &row);
	}
	for (uint32_t i = 0; i < part->arc_count; i++) {
		ProfileArc arc = part->arcs[i];
		arc.event = maps->events[arc.event];
		arc.thread = maps->threads[arc.thread];
		arc.caller = maps->frames[arc.caller];
		arc.callee = maps->frames[arc.callee];
		profile_add_arc(profile, &arc);
	}
}

static void merge_totals(Profile *profile, const Profile *part, const Maps *maps)
{
	size_t count;
	const InclusiveTotal *totals = inclusive_sums_totals(part->inclusive_sums, &count);
	for (size_t i = 0; i < count; i++) {
		/* Rows are found by their bytes, so the padding is copied too. */
		InclusiveTotal total;
		memcpy(&total, &totals[i], sizeof total);
		total.row.event = maps->events[total.row.event];
		total.row.thread = maps->threads[total.row.thread];
		total.row.stack = maps->frames[total.row.stack];
		inclusive_sums_add_total(profile->inclusive_sums, &total);
	}
}

void profile_merge(Profile *profile, const Profile *part)
{
	g_auto(Maps) maps = { 0 };
	maps.events = merge_events(profile, part);
	maps.frames = merge_frames(profile, part);
	maps.nodes = merge_nodes(profile, part, maps.frames);
	maps.threads = merge_threads(profile, part, maps.frames);
	merge_rows(profile, part, &maps);
	if (part->inclusive_sums)
		merge_totals(profile, part, &maps);

	profile->coverage.samples += part->coverage.samples;
	profile->coverage.unselected += part->coverage.unselected;
	profile->coverage.truncated += part->coverage.truncated;
	for (CutReason reason = 0; reason < CUT_REASON_COUNT; reason++)
		profile->cuts[reason] += part->cuts[reason];
	profile->has_generated_names |= part->has_generated_names;
	profile->marks_given |= part->marks_given;
}
