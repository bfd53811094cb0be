#include "tools/query/residents.h"

#include "tools/profile/builder.h"
#include "tools/profile/counters.h"

/* Changes belong to a process, and not to any of its code. */
static Query query_for_changes(const Query *query, char **events)
{
	Query changes = { query->selection,
			  .detail.flags = DETAIL_PID | DETAIL_HOST | DETAIL_WITHOUT_CODE };
	Selection *selection = &changes.selection;
	selection->events = events;
	selection->images = selection->excluded_images = NULL;
	selection->focus = selection->ignore = NULL;
	selection->cpus = NULL;
	return changes;
}

static void add_row(ProfileResident *resident, const char *event, uint64_t bytes, bool is_exact)
{
	if (g_str_equal(event, GROWTH_EVENT)) {
		resident->touched += bytes;
	} else if (g_str_equal(event, LAST_RESIDENT_EVENT)) {
		resident->exited = true;
	} else if (is_exact) {
		resident->is_measured = true;
		resident->change +=
			g_str_equal(event, ROSE_EVENT) ? (int64_t)bytes : -(int64_t)bytes;
	}
}

static int compare_touched(const void *left, const void *right)
{
	const ProfileResident *a = left, *b = right;
	return (a->touched < b->touched) - (a->touched > b->touched);
}

static void keep_residents(Profile *profile, const Profile *changes)
{
	g_autofree ProfileResident *all = g_new0(ProfileResident, changes->process_count);
	for (const ProfileRow *row = changes->rows; row < changes->rows + changes->row_count; row++)
		add_row(&all[changes->threads[row->thread].process],
			changes->events[row->event].name, row->weight.value,
			!changes->precision.estimated);
	for (uint32_t i = 0; i < changes->process_count; i++) {
		const ProfileProcess *process = &changes->processes[i];
		all[i].host = profile_intern(profile, process->host);
		all[i].name = profile_intern(profile,
					     process->comm ?: path_last_part(process->executable));
		all[i].pid = process->pid;
		if (all[i].touched)
			g_array_append_val(profile->residents, all[i]);
	}
	g_array_sort(profile->residents, compare_touched);
}

bool residents_add(QuerySource *source, const Query *query, const Watcher *watcher,
		   Profile *profile, GError **error)
{
	if (!(query->detail.flags & DETAIL_RESIDENTS) ||
	    profile_find_event(profile, GROWTH_EVENT) == NO_INDEX)
		return true;
	char *events[] = { GROWTH_EVENT, ROSE_EVENT, FELL_EVENT, LAST_RESIDENT_EVENT, NULL };
	Query asked = query_for_changes(query, events);
	g_autoptr(Profile) changes = source->answer(source, &asked, watcher, error);
	if (changes)
		keep_residents(profile, changes);
	return changes;
}
