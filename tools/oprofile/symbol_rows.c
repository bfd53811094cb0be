#include "tools/oprofile/symbol_rows.h"

#include "tools/formats/export/frame_graph.h"
#include "tools/oprofile/old_text.h"
#include "tools/profile/builder.h"

const char *application_of(const OldReport *report, const Profile *profile, const ProfileRow *row,
			   const char *image_path)
{
	const char *program = profile->processes[profile->threads[row->thread].process].executable;
	return program && !report->symbols.merge_libraries ? program : image_path;
}

static unsigned row_hash(const void *row)
{
	return g_str_hash(((const SymbolRow *)row)->name) +
	       31 * g_str_hash(((const SymbolRow *)row)->application);
}

static int row_equal(const void *first, const void *second)
{
	const SymbolRow *a = first, *b = second;
	return g_str_equal(a->name, b->name) && g_str_equal(a->image, b->image) &&
	       g_str_equal(a->application, b->application);
}

static SymbolRow *row_new(const SymbolRows *rows, const SymbolRow *like)
{
	SymbolRow *row = g_malloc0(sizeof *row + rows->classes.count * sizeof row->counts[0]);
	*row = *like;
	row->details = NULL;
	return row;
}

static void row_free(void *row)
{
	g_clear_pointer(&((SymbolRow *)row)->details, g_hash_table_unref);
	g_free(row);
}

SymbolRow *symbol_rows_find(const SymbolRows *rows, const SymbolRow *like)
{
	return g_hash_table_lookup(rows->index, like);
}

SymbolRow *symbol_rows_add_absent(SymbolRows *rows, const SymbolRow *like)
{
	SymbolRow *row = row_new(rows, like);
	g_ptr_array_add(rows->rows, row);
	g_hash_table_add(rows->index, row);
	return row;
}

static void locate(const SymbolRows *rows, uint32_t frame, bool innermost, SymbolRow *row)
{
	row->address = profile_frame_address(rows->profile, frame);
	if (!rows->report->debug_info)
		return;
	size_t count;
	const Call *calls = profile_frame_calls(rows->profile, frame, &count);
	const Call *call = innermost ? &calls[count - 1] : calls;
	row->file = call->file;
	row->line = call->line;
}

SymbolRow *symbol_rows_get(SymbolRows *rows, const char *application, uint32_t function)
{
	Profile *profile = rows->profile;
	const char *name = symbol_options_name(&rows->report->symbols, profile, function);
	const char *image = rows->image_paths[profile->functions[function].image];
	SymbolRow wanted = { application ? application : "", image, .name = name ? name : image };
	SymbolRow *row = symbol_rows_find(rows, &wanted);
	if (row || !symbol_options_allow(&rows->report->symbols, wanted.name))
		return row;
	if (name)
		locate(rows,
		       profile_add_frame(profile, function,
					 profile->functions[function].range.start, false),
		       false, &wanted);
	return symbol_rows_add_absent(rows, &wanted);
}

static SymbolRow *detail_of(const SymbolRows *rows, SymbolRow *row, uint32_t frame)
{
	if (!row->details)
		row->details = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, row_free);
	SymbolRow wanted = { 0 };
	locate(rows, frame, true, &wanted);
	SymbolRow *detail = g_hash_table_lookup(row->details, &wanted.address);
	if (!detail) {
		detail = row_new(rows, &wanted);
		g_hash_table_insert(row->details, &detail->address, detail);
	}
	return detail;
}

static void add_samples(SymbolRows *rows, const ProfileRow *samples)
{
	const Profile *profile = rows->profile;
	uint32_t frame = profile->nodes[samples->stack].frame;
	uint32_t column = classes_index(&rows->classes, samples);
	const char *image = rows->image_paths[profile_frame_function(profile, frame)->image];
	const char *application =
		rows->by_application ? application_of(rows->report, profile, samples, image) : NULL;
	SymbolRow *row = symbol_rows_get(rows, application, profile->frames[frame].function);
	if (row || rows->report->global_percent)
		rows->totals[column] += samples->weight.samples;
	if (row)
		row->counts[column] += samples->weight.samples;
	if (row && rows->report->details)
		detail_of(rows, row, frame)->counts[column] += samples->weight.samples;
}

SymbolRows *symbol_rows_new(const OldReport *report, Profile *profile, bool by_application)
{
	Classes classes = classes_find(profile, report->separation);
	SymbolRows *rows = g_new(SymbolRows, 1);
	*rows = (SymbolRows){ report,
			      profile,
			      by_application,
			      classes,
			      g_ptr_array_new_with_free_func(row_free),
			      g_hash_table_new(row_hash, row_equal),
			      g_new(const char *, profile->image_count),
			      g_new0(uint64_t, classes.count) };
	for (uint32_t i = 0; i < profile->image_count; i++)
		rows->image_paths[i] = old_image_path(profile, i);
	for (uint32_t i = 0; i < profile->row_count; i++)
		add_samples(rows, &profile->rows[i]);
	return rows;
}

void symbol_rows_free(SymbolRows *rows)
{
	classes_clear(&rows->classes);
	g_hash_table_unref(rows->index);
	g_ptr_array_unref(rows->rows);
	g_free(rows->image_paths);
	g_free(rows->totals);
	g_free(rows);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_by(SortKey key, const SymbolRow *a, const SymbolRow *b)
{
	switch (key) {
	case SORT_SAMPLE:
		return compare_numbers(b->counts[0], a->counts[0]);
	case SORT_APPLICATION:
		return strcmp(a->application, b->application);
	case SORT_IMAGE:
		return strcmp(a->image, b->image);
	case SORT_SYMBOL:
		return strcmp(a->name, b->name);
	case SORT_DEBUG:
		return a->file == b->file ? compare_numbers(a->line, b->line)
					  : g_strcmp0(a->file, b->file);
	default:
		return compare_numbers(a->address, b->address);
	}
}

static int compare_rows(const void *first, const void *second, void *data)
{
	const SymbolRow *a = *(SymbolRow *const *)first, *b = *(SymbolRow *const *)second;
	const OldReport *report = data;
	int order = 0;
	for (size_t i = 0; i < report->order->len && !order; i++)
		order = compare_by(g_array_index(report->order, SortKey, i), a, b);
	for (SortKey key = 0; key < SORT_KEY_COUNT && !order; key++)
		order = compare_by(key, a, b);
	return report->reverse ? -order : order;
}

void symbol_rows_sort(SymbolRows *rows)
{
	g_ptr_array_sort_with_data(rows->rows, compare_rows, (void *)rows->report);
}

bool symbol_rows_shows(const SymbolRows *rows, const SymbolRow *row)
{
	for (uint32_t i = 0; i < rows->classes.count; i++)
		if (percent_of(row->counts[i], rows->totals[i]) >= rows->report->symbols.threshold)
			return true;
	return false;
}

static int compare_addresses(const void *a, const void *b)
{
	return compare_by(SORT_VMA, a, b);
}

GList *symbol_row_details(const SymbolRow *row)
{
	return row->details ? g_list_sort(g_hash_table_get_values(row->details), compare_addresses)
			    : NULL;
}
