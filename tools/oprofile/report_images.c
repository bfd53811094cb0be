#include "tools/oprofile/old_text.h"
#include "tools/oprofile/symbol_rows.h"

#include <inttypes.h>

enum {
	COLUMN_WIDTH = 17
};

/* The whole profile, an application in it, or an image under that. */
typedef struct {
	const char *name;
	GHashTable *parts; /* by name */
	uint64_t counts[];
} ImageSums;

typedef struct {
	const OldReport *report;
	const Classes *classes;
	const ImageSums *whole;
	FILE *out;
} Layout;

static void image_sums_free(ImageSums *sums)
{
	g_hash_table_unref(sums->parts);
	g_free(sums);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageSums, image_sums_free)

static ImageSums *image_sums_new(const Classes *classes, const char *name)
{
	ImageSums *sums = g_malloc0(sizeof *sums + classes->count * sizeof(uint64_t));
	sums->name = name;
	sums->parts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					    (GDestroyNotify)image_sums_free);
	return sums;
}

static ImageSums *add_to_part(const Classes *classes, ImageSums *sums, const char *name,
			      const ProfileRow *row)
{
	ImageSums *part = g_hash_table_lookup(sums->parts, name);
	if (!part) {
		part = image_sums_new(classes, name);
		g_hash_table_insert(sums->parts, (char *)name, part);
	}
	part->counts[classes_index(classes, row)] += row->weight.samples;
	return part;
}

static void put_heading(const Layout *layout, const char *indent)
{
	fputs(indent, layout->out);
	for (uint32_t i = 0; i < layout->classes->count; i++) {
		g_autofree char *name = classes_label(layout->classes, i);
		if (strlen(name) > COLUMN_WIDTH)
			strcpy(name + COLUMN_WIDTH - strlen("..."), "...");
		fprintf(layout->out, "%*s", (int)(COLUMN_WIDTH - strlen(name)), "");
		put_printable(name, layout->out);
		fputc('|', layout->out);
	}
	const char *const lines[] = { "  samples|      %|", "------------------" };
	for (size_t line = 0; line < G_N_ELEMENTS(lines); line++) {
		fprintf(layout->out, "\n%s", indent);
		for (uint32_t i = 0; i < layout->classes->count; i++)
			fputs(lines[line], layout->out);
	}
	fputc('\n', layout->out);
}

static int larger_first(const void *first, const void *second)
{
	const ImageSums *a = first, *b = second;
	if (a->counts[0] != b->counts[0])
		return a->counts[0] > b->counts[0] ? -1 : 1;
	return strcmp(a->name, b->name);
}

static bool is_shown(const Layout *layout, const ImageSums *part)
{
	for (uint32_t i = 0; i < layout->classes->count; i++)
		if (percent_of(part->counts[i], layout->whole->counts[i]) >=
		    layout->report->symbols.threshold)
			return true;
	return false;
}

static void put_table(const Layout *layout, const ImageSums *sums, const char *indent)
{
	const OldReport *report = layout->report;
	const ImageSums *whole = report->global_percent ? layout->whole : sums;
	if (!report->no_header)
		put_heading(layout, indent);
	g_autoptr(GList) parts = g_list_sort(g_hash_table_get_values(sums->parts), larger_first);
	if (report->reverse)
		parts = g_list_reverse(parts);
	for (const GList *link = parts; link; link = link->next) {
		const ImageSums *part = link->data;
		if (!is_shown(layout, part))
			continue;
		fputs(indent, layout->out);
		for (uint32_t i = 0; i < layout->classes->count; i++)
			fprintf(layout->out, "%9" PRIu64 " %s ", part->counts[i],
				old_percent(part->counts[i], whole->counts[i]).text);
		put_printable(old_file_name(part->name, report->long_filenames), layout->out);
		fputc('\n', layout->out);
		if (g_hash_table_size(part->parts) >
		    (g_hash_table_contains(part->parts, part->name) ? 1 : 0))
			put_table(layout, part, "\t");
	}
}

void old_report_images(const OldReport *report, Profile *profile, FILE *out)
{
	g_autofree const char **paths = g_new(const char *, profile->image_count);
	for (uint32_t i = 0; i < profile->image_count; i++)
		paths[i] = old_image_path(profile, i);
	g_auto(Classes) classes = classes_find(profile, report->separation);
	g_autoptr(ImageSums) whole = image_sums_new(&classes, NULL);
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		const char *image =
			paths[profile_frame_function(profile, profile->nodes[row->stack].frame)
				      ->image];
		whole->counts[classes_index(&classes, row)] += row->weight.samples;
		ImageSums *application = add_to_part(
			&classes, whole, application_of(report, profile, row, image), row);
		add_to_part(&classes, application, image, row);
	}
	if (!report->no_header)
		classes_heading(&classes, out);
	put_table(&(Layout){ report, &classes, whole, out }, whole, "");
}
