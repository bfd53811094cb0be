#include "libsample/store/encode/vital_table.h"

#define LONGEST_STEP (400 * 86400 * NS_PER_SECOND)

struct VitalTable {
	GArray *pending; /* of VitalReading, whose names are interned and counted by reference */
	GHashTable *ids; /* by cgroup and host name, with a newline between */
	size_t written;
	int64_t step; /* in ns: a subject's readings that start in one step are joined */
};

static const char *hold(const char *text)
{
	return text ? g_ref_string_new_intern(text) : NULL;
}

static void release(const char **text)
{
	if (*text)
		g_ref_string_release((char *)*text);
	*text = NULL;
}

static void clear_pending(void *data)
{
	VitalReading *reading = data;
	release(&reading->cgroup);
	release(&reading->host_name);
}

VitalTable *vital_table_new(void)
{
	VitalTable *table = g_new(VitalTable, 1);
	*table = (VitalTable){ g_array_new(false, false, sizeof(VitalReading)),
			       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
			       .step = NS_PER_SECOND };
	g_array_set_clear_func(table->pending, clear_pending);
	return table;
}

void vital_table_free(VitalTable *table)
{
	g_array_unref(table->pending);
	g_hash_table_unref(table->ids);
	g_free(table);
}

void vital_table_add(VitalTable *table, const VitalReading *reading)
{
	VitalReading kept = *reading;
	kept.when.start -= kept.when.start % VITAL_TICK;
	kept.when.end =
		MAX(kept.when.end - kept.when.end % VITAL_TICK, kept.when.start + VITAL_TICK);
	kept.cgroup = hold(reading->cgroup);
	kept.host_name = hold(reading->host_name);
	g_array_append_val(table->pending, kept);
}

size_t vital_table_pending(const VitalTable *table)
{
	return table->pending->len;
}

bool vital_table_is_full(const VitalTable *table)
{
	return table->written >= MAX_READINGS / 4;
}

static int64_t length_of(const VitalReading *reading)
{
	return reading->when.end - reading->when.start;
}

static int compare_subjects(const VitalReading *a, const VitalReading *b)
{
	if (a->cgroup == b->cgroup && a->host_name == b->host_name)
		return 0;
	return g_strcmp0(a->cgroup, b->cgroup) ?: g_strcmp0(a->host_name, b->host_name);
}

static int by_subject_and_time(const void *left, const void *right)
{
	const VitalReading *a = left, *b = right;
	return compare_subjects(a, b)
		       ?: (a->when.start > b->when.start) - (a->when.start < b->when.start);
}

static int longest_first(const void *left, const void *right)
{
	return (length_of(left) < length_of(right)) - (length_of(left) > length_of(right));
}

/*
 * Memory becomes a mean over the joined time, in which a pause between the two readings counts as
 * 0.
 */
static void join(VitalReading *first, const VitalReading *later)
{
	double held = (double)first->values[VITAL_MEMORY] * (double)length_of(first) +
		      (double)later->values[VITAL_MEMORY] * (double)length_of(later);
	first->when = span_join(first->when, later->when);
	first->known |= later->known;
	for (Vital vital = 0; vital < VITAL_COUNT; vital++)
		first->values[vital] += later->values[vital];
	first->values[VITAL_MEMORY] = (uint64_t)MIN(held / (double)length_of(first), 0x1p62);
}

static void join_within_steps(VitalTable *table)
{
	VitalReading *all = (VitalReading *)table->pending->data;
	size_t kept = 0;
	for (size_t i = 0; i < table->pending->len; i++) {
		VitalReading reading = all[i], *last = kept ? &all[kept - 1] : NULL;
		all[i] = (VitalReading){ 0 };
		if (last && !compare_subjects(last, &reading) &&
		    last->when.start / table->step == reading.when.start / table->step) {
			join(last, &reading);
			clear_pending(&reading);
		} else {
			all[kept++] = reading;
		}
	}
	g_array_set_size(table->pending, kept);
}

void vital_table_coarsen(VitalTable *table, size_t most)
{
	g_array_sort(table->pending, by_subject_and_time);
	for (join_within_steps(table); table->pending->len > most && table->step < LONGEST_STEP;
	     join_within_steps(table))
		table->step *= 2;
	if (table->pending->len <= most)
		return;
	g_array_sort(table->pending, longest_first);
	g_array_set_size(table->pending, most);
	g_array_sort(table->pending, by_subject_and_time);
}

static uint32_t subject_id(VitalTable *table, const VitalReading *reading, Columns *out)
{
	g_autofree char *key =
		g_strconcat(reading->cgroup ?: "", "\n", reading->host_name ?: "", NULL);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(table->ids, key));
	if (id)
		return id;
	id = g_hash_table_size(table->ids) + 1;
	g_hash_table_insert(table->ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
	put_string(out, READING_SUBJECTS, reading->cgroup, MAX_TEXT_LENGTH);
	put_string(out, READING_SUBJECTS, reading->host_name, MAX_TEXT_LENGTH);
	return id;
}

/* Gives the index of the first reading that it left for another chunk. */
static size_t put_chunk(VitalTable *table, Packer *packer, size_t first)
{
	Columns out = { 0 };
	TimeRange span = NO_SPAN;
	uint32_t known_subjects = g_hash_table_size(table->ids), last_id = 0;
	int64_t last_end = 0;
	size_t end = first;
	for (; end < table->pending->len && columns_size(&out) < MAX_CHUNK_SIZE / 32; end++) {
		const VitalReading *reading = &g_array_index(table->pending, VitalReading, end);
		uint32_t id = subject_id(table, reading, &out);
		put_signed(&out, READING_IDS, (uint64_t)id - last_id);
		put_signed(&out, READING_ENDS, (reading->when.end - last_end) / VITAL_TICK);
		put_number(&out, READING_LENGTHS, length_of(reading) / VITAL_TICK);
		put_number(&out, READING_KNOWN, reading->known);
		for (Vital vital = 0; vital < VITAL_COUNT; vital++)
			if (reading->known & 1U << vital)
				put_number(&out, READING_VALUES + vital,
					   (reading->values[vital] + vital_grain(vital) / 2) /
						   vital_grain(vital));
		last_id = id;
		last_end = reading->when.end;
		span = span_join(span, reading->when);
	}
	put_number(&out, HEADS, known_subjects + 1);
	put_number(&out, HEADS, g_hash_table_size(table->ids) - known_subjects);
	put_number(&out, HEADS, end - first);
	packer_put(packer, CHUNK_VITALS, span, &out);
	return end;
}

void vital_table_put(VitalTable *table, Packer *packer)
{
	for (size_t next = 0; next < table->pending->len;)
		next = put_chunk(table, packer, next);
	table->written += table->pending->len;
	g_array_set_size(table->pending, 0);
}
