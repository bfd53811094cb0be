#include "tools/oprofile/classes.h"

#include "tools/oprofile/old_text.h"

#include <inttypes.h>

typedef struct Axis {
	Separation kind;
	DetailFlag detail;
	const char *tag, *heading;
} Axis;

static const Axis axes[] = {
	{ SEPARATE_TIDS, DETAIL_TID, "tid", "Processes with a thread ID of" },
	{ SEPARATE_TGIDS, DETAIL_PID, "tgid", "Processes with a thread group ID of" },
	{ SEPARATE_CPUS, DETAIL_CPU, "cpu", "Samples on CPU" },
};

unsigned classes_detail(Separation separation)
{
	unsigned detail = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(axes); i++)
		detail |= separation & axes[i].kind ? axes[i].detail : 0;
	return detail;
}

static uint32_t id_of(const Classes *classes, const ProfileRow *row)
{
	const ProfileThread *thread = &classes->profile->threads[row->thread];
	if (classes->axis->kind == SEPARATE_CPUS)
		return row->cpu;
	return classes->axis->kind == SEPARATE_TIDS
		       ? thread->tid
		       : classes->profile->processes[thread->process].pid;
}

static int compare_ids(const void *a, const void *b)
{
	uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
	return (first > second) - (first < second);
}

static Classes classes_along(const Profile *profile, const Axis *axis)
{
	Classes classes = { profile, axis, g_array_new(false, false, sizeof(uint32_t)), 0 };
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		uint32_t id = id_of(&classes, &profile->rows[i]);
		if (g_hash_table_add(seen, GUINT_TO_POINTER(id)))
			g_array_append_val(classes.ids, id);
	}
	g_array_sort(classes.ids, compare_ids);
	classes.count = classes.ids->len;
	return classes;
}

Classes classes_find(const Profile *profile, Separation separation)
{
	for (size_t i = 0; i < G_N_ELEMENTS(axes) && profile->event_count == 1; i++) {
		if (!(separation & axes[i].kind))
			continue;
		Classes classes = classes_along(profile, &axes[i]);
		if (classes.count > 1)
			return classes;
		classes_clear(&classes);
	}
	return (Classes){ profile, .count = profile->event_count };
}

void classes_clear(Classes *classes)
{
	g_clear_pointer(&classes->ids, g_array_unref);
}

uint32_t classes_index(const Classes *classes, const ProfileRow *row)
{
	unsigned index = row->event;
	if (classes->axis)
		g_array_binary_search(classes->ids, &(uint32_t){ id_of(classes, row) }, compare_ids,
				      &index);
	return index;
}

char *classes_label(const Classes *classes, uint32_t index)
{
	if (classes->axis)
		return g_strdup_printf("%s:%d", classes->axis->tag,
				       g_array_index(classes->ids, int32_t, index));
	const ProfileEvent *event = &classes->profile->events[index];
	return g_strdup_printf("%s:%" PRIu64, event->name, old_event_count(event));
}

void classes_heading(const Classes *classes, FILE *out)
{
	for (uint32_t i = 0; classes->axis && i < classes->count; i++)
		fprintf(out, "%s %d\n", classes->axis->heading,
			g_array_index(classes->ids, int32_t, i));
}
