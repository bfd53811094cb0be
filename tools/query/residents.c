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

/* A process that the daemon met again after a restart is stored as another one. */
static void add_resident(GArray *residents, GHashTable *running, const ProfileResident *resident)
{
	char *key = g_strdup_printf("%p %p %u", (const void *)resident->host,
				    (const void *)resident->name, resident->pid);
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(running, key));
	if (number) {
		ProfileResident *known = &g_array_index(residents, ProfileResident, number - 1);
		known->touched += resident->touched;
		known->change += resident->change;
		known->is_measured |= resident->is_measured;
		known->exited = resident->exited;
	} else {
		number = g_array_append_vals(residents, resident, 1)->len;
	}
	g_hash_table_insert(running, key, GUINT_TO_POINTER(resident->exited ? 0 : number));
}

static void keep_residents(Profile *profile, const Profile *changes)
{
	g_autofree ProfileResident *all = g_new0(ProfileResident, changes->process_count);
	for (const ProfileRow *row = changes->rows; row < changes->rows + changes->row_count; row++)
		add_row(&all[changes->threads[row->thread].process],
			changes->events[row->event].name, row->weight.value,
			!changes->precision.estimated);
	g_autoptr(GHashTable) running =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (uint32_t i = 0; i < changes->process_count; i++) {
		const ProfileProcess *process = &changes->processes[i];
		all[i].host = profile_intern(profile, process->host);
		all[i].name = profile_intern(profile,
					     process->comm ?: path_last_part(process->executable));
		all[i].pid = process->pid;
		if (all[i].touched)
			add_resident(profile->residents, running, &all[i]);
	}
	g_array_sort(profile->residents, compare_touched);
}

bool residents_add(QuerySource *source, const Query *query, const ProgressCallback *on_progress,
		   Profile *profile, GError **error)
{
	if (!(query->detail.flags & DETAIL_RESIDENTS) ||
	    profile_find_event(profile, GROWTH_EVENT) == NO_INDEX)
		return true;
	char *events[] = { GROWTH_EVENT, ROSE_EVENT, FELL_EVENT, LAST_RESIDENT_EVENT, NULL };
	Query asked = query_for_changes(query, events);
	g_autoptr(Profile) changes = source->answer(source, &asked, on_progress, error);
	if (changes)
		keep_residents(profile, changes);
	return changes;
}
