#include "tools/views/report/image_facts.h"

#include "tools/cli/amount.h"
#include "tools/cli/text_table.h"
#include "tools/debuginfo/hints.h"
#include "tools/profile/frame_function.h"
#include "tools/profile/symbols.h"
#include "tools/profile/unnamed_notes.h"
#include "tools/profile/waiting.h"

enum {
	BUILD_ID_SHOWN = 12
};

typedef struct {
	uint32_t image;
	unsigned sources; /* a bit for each NameSource */
	uint64_t samples, unnamed;
	uint64_t by_reason[UNNAMED_REASON_COUNT]; /* the unnamed samples */
} ImageFacts;

static int compare_samples(const void *left, const void *right)
{
	const ImageFacts *a = left, *b = right;
	return (a->samples < b->samples) - (a->samples > b->samples);
}

static bool is_marker(const ImageInfo *image)
{
	return image->kind == IMAGE_NAMES &&
	       (g_str_equal(image->path, UNKNOWN_NAME) || g_str_equal(image->path, HIDDEN_NAME) ||
		g_str_equal(image->path, DAMAGED_NAME));
}

/* Gives an array of ImageFacts, the most sampled image first. */
static GArray *gather(const Profile *profile)
{
	g_autofree ImageFacts *all = g_new0(ImageFacts, profile->image_count);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const ProfileFunction *function = &profile->functions[i];
		if (function->range.source != NAMES_NONE &&
		    function->range.source < 8 * sizeof(unsigned))
			all[function->image].sources |= 1U << function->range.source;
	}
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		const ProfileFunction *function =
			profile_frame_function(profile, profile_row_frame(profile, row));
		all[function->image].samples += row->weight.samples;
		uint64_t unnamed = function->range.name ? 0 : row->weight.samples;
		all[function->image].unnamed += unnamed;
		all[function->image].by_reason[function->range.unnamed] += unnamed;
	}
	GArray *facts = g_array_new(FALSE, FALSE, sizeof(ImageFacts));
	for (uint32_t i = 0; i < profile->image_count; i++) {
		all[i].image = i;
		if (!is_marker(&profile->images[i].info))
			g_array_append_val(facts, all[i]);
	}
	g_array_sort(facts, compare_samples);
	return facts;
}

static GStrv source_labels(unsigned sources)
{
	g_autoptr(GStrvBuilder) labels = g_strv_builder_new();
	for (NameSource source = 0; sources; source++, sources >>= 1)
		if (sources & 1)
			g_strv_builder_add(labels, name_source_label(source));
	return g_strv_builder_end(labels);
}

static const char *debug_file_path(Profile *profile, uint32_t image)
{
	if (!profile_debug_info(profile) || !image_has_code(&profile->images[image].info))
		return NULL;
	ElfFile *file = debug_image_debug_file(profile_debug_image(profile, image));
	return file ? elf_file_info(file)->path : NULL;
}

void image_facts_print(Profile *profile, Terminal *terminal)
{
	g_autoptr(TextTable) table = text_table_new();
	text_table_column(table, (TextColumn){ "samples", .right = true });
	text_table_column(table, (TextColumn){ "named", .right = true });
	text_table_column(table, (TextColumn){ "names from", .cut = CUT_END });
	text_table_column(table, (TextColumn){ "lines from", .cut = CUT_NEVER });
	text_table_column(table, (TextColumn){ "build id", .optional = true });
	text_table_column(table, (TextColumn){ "image", .cut = CUT_START });
	g_autoptr(GArray) all = gather(profile);
	for (size_t i = 0; i < all->len; i++) {
		const ImageFacts *facts = &g_array_index(all, ImageFacts, i);
		const ProfileImage *image = &profile->images[facts->image];
		text_table_cell(table, STYLE_PLAIN, "%s", amount_count(facts->samples).text);
		if (facts->samples)
			text_table_cell(
				table, facts->unnamed ? STYLE_YELLOW : STYLE_PLAIN, "%d%%",
				(int)percent_of(facts->samples - facts->unnamed, facts->samples));
		else
			text_table_cell(table, STYLE_DIM, "-");
		g_auto(GStrv) labels = source_labels(facts->sources);
		text_table_take(table, STYLE_PLAIN,
				*labels ? g_strjoinv(", ", labels) : g_strdup("-"));
		const char *debug = debug_file_path(profile, facts->image);
		text_table_cell(table, STYLE_PLAIN, "%s",
				!debug				       ? "-"
				: g_str_equal(debug, image->info.path) ? "itself"
								       : "debug file");
		text_table_cell(table, STYLE_DIM, "%.*s", BUILD_ID_SHOWN, image->build_id ?: "-");
		text_table_cell(table, STYLE_PLAIN, "%s", image->info.path);
	}
	text_table_print(table, terminal);
}

static const char *kind_name(ImageKind kind)
{
	static const char *const names[] = {
		[IMAGE_USER] = "user",	 [IMAGE_KERNEL] = "kernel",	  [IMAGE_MODULE] = "module",
		[IMAGE_VDSO] = "vdso",	 [IMAGE_ANONYMOUS] = "anonymous", [IMAGE_JIT] = "jit",
		[IMAGE_NAMES] = "names", [IMAGE_RUNTIME] = "runtime",
	};
	return kind < G_N_ELEMENTS(names) ? names[kind] : NULL;
}

void image_facts_set_field(Profile *profile, bool with_debug_info, json_object *document)
{
	json_object *images = json_set_array(document, "images");
	g_autoptr(GArray) all = gather(profile);
	for (size_t i = 0; i < all->len; i++) {
		const ImageFacts *facts = &g_array_index(all, ImageFacts, i);
		const ProfileImage *image = &profile->images[facts->image];
		json_object *entry = json_object_new_object();
		json_set_text(entry, "path", image->info.path);
		json_set_text(entry, "build_id", image->build_id);
		json_set(entry, "mtime",
			 image->info.mtime ? json_object_new_int64(image->info.mtime) : NULL);
		json_set_text(entry, "kind", kind_name(image->info.kind));
		json_set_count(entry, "samples", facts->samples);
		json_set_count(entry, "unnamed", facts->unnamed);
		json_object *reasons = json_object_new_object();
		for (UnnamedReason reason = 0; reason < UNNAMED_REASON_COUNT; reason++)
			if (facts->by_reason[reason])
				json_set_count(reasons, unnamed_reason_name(reason),
					       facts->by_reason[reason]);
		json_set(entry, "unnamed_reasons", reasons);
		json_object *sources = json_set_array(entry, "names");
		g_auto(GStrv) labels = source_labels(facts->sources);
		for (char **label = labels; *label; label++)
			json_object_array_add(sources, json_text(*label));
		if (with_debug_info)
			json_set_text(entry, "debug_file", debug_file_path(profile, facts->image));
		json_object_array_add(images, entry);
	}
}
