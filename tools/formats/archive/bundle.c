#include "tools/formats/archive/bundle.h"

#include "libsample/image/identity.h"
#include "libsample/store/archive.h"
#include "tools/debuginfo/carried_names.h"
#include "tools/profile/frame_function.h"
#include "tools/profile/profile.h"

#include <sys/stat.h>

typedef struct {
	Image *image;
	GArray *places; /* of Place, with repeats */
	size_t distinct_places;
} SampledImage;

/* An offset, times two, plus one if the session has no name for it. */
typedef uint64_t Place;

struct Bundle {
	const Command *command;
	FILE *out;
	DebugInfo *debug;
	GTree *images;	     /* of SampledImage, by carried_names_key() */
	GHashTable *members; /* the kind and key of each binary and debug file written */
	BundleCounts counts;
};

static void sampled_image_free(void *data)
{
	SampledImage *sampled = data;
	image_unref(sampled->image);
	g_array_unref(sampled->places);
	g_free(sampled);
}

static int compare_keys(const void *a, const void *b, void *unused)
{
	(void)unused;
	return strcmp(a, b);
}

Bundle *bundle_new(const Command *command, FILE *out, DebugInfo *debug)
{
	Bundle *bundle = g_new(Bundle, 1);
	*bundle =
		(Bundle){ .command = command,
			  .out = out,
			  .debug = debug,
			  .images = g_tree_new_full(compare_keys, NULL, g_free, sampled_image_free),
			  .members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	archive_write_start(out);
	return bundle;
}

void bundle_free(Bundle *bundle)
{
	g_tree_unref(bundle->images);
	g_hash_table_unref(bundle->members);
	g_free(bundle);
}

static SampledImage *sampled_image(Bundle *bundle, const ImageInfo *info)
{
	if (!image_has_code(info) || info->identity.kind == IDENTITY_NONE)
		return NULL;
	g_autofree char *key = carried_names_key(info);
	SampledImage *sampled = g_tree_lookup(bundle->images, key);
	if (!sampled) {
		sampled = g_new(SampledImage, 1);
		*sampled = (SampledImage){ .image = image_new(info, NULL, NULL),
					   .places = g_array_new(FALSE, FALSE, sizeof(Place)) };
		g_tree_insert(bundle->images, g_steal_pointer(&key), sampled);
	}
	return sampled;
}

static int compare_places(const void *a, const void *b)
{
	return (*(const Place *)a > *(const Place *)b) - (*(const Place *)a < *(const Place *)b);
}

/* Keeps each offset once. If it is there both named and unnamed, the unnamed one stays. */
static void drop_repeats(SampledImage *sampled)
{
	g_array_sort(sampled->places, compare_places);
	Place *places = (Place *)sampled->places->data;
	size_t kept = 0;
	for (size_t i = 0; i < sampled->places->len; i++) {
		kept -= kept && places[kept - 1] / 2 == places[i] / 2;
		places[kept++] = places[i];
	}
	g_array_set_size(sampled->places, kept);
	sampled->distinct_places = kept;
}

static void note_frames(Bundle *bundle, const Tables *tables)
{
	g_autofree SampledImage **images = g_new0(SampledImage *, tables->image_count);
	for (size_t i = 1; i < tables->image_count; i++)
		images[i] = sampled_image(bundle, &tables->images[i]);
	for (const StoredFrame *frame = tables->frames;
	     frame < tables->frames + tables->frame_count; frame++) {
		SampledImage *sampled = images[frame->image];
		if (!sampled)
			continue;
		bool named = frame->function != NO_FUNCTION &&
			     tables->functions[frame->function].function.name;
		Place place = 2 * ((uint64_t)frame->offset - frame->is_return) + !named;
		g_array_append_val(sampled->places, place);
		if (sampled->places->len > 4 * sampled->distinct_places)
			drop_repeats(sampled);
	}
}

bool bundle_add_file(Bundle *bundle, Reader *reader, GError **error)
{
	g_autoptr(GBytes) bytes = reader_bytes(reader, error);
	const Tables *tables =
		bytes ? reader_load(reader, ALL_TIME, READ_LEAVES | READ_STACKS, error) : NULL;
	if (!tables)
		return false;
	note_frames(bundle, tables);
	size_t count;
	for (const StoredRow *rows; (rows = reader_next_rows(reader, &count));)
		for (size_t i = 0; i < count; i++) {
			BundleCounts *counts = &bundle->counts;
			*(rows[i].wait ? &counts->waits : &counts->samples) += rows[i].count;
		}
	g_autofree char *key = g_strdup_printf("%u-%u", reader_header(reader)->run,
					       reader_header(reader)->sequence);
	archive_write_member(bundle->out, MEMBER_SAMPLES, key, bytes);
	return true;
}

static gboolean write_names(void *key, void *value, void *data)
{
	Bundle *bundle = data;
	SampledImage *sampled = value;
	DebugImage *image = debug_info_image(bundle->debug, &sampled->image->info);
	drop_repeats(sampled);
	CarriedNamesWriter *writer = carried_names_writer_new();
	for (size_t i = 0; i < sampled->places->len; i++) {
		Place place = g_array_index(sampled->places, Place, i);
		Function function;
		bool found = place % 2 && debug_image_function(image, place / 2, &function);
		const SourceFrame *chain;
		size_t depth = debug_image_locate(image, place / 2, &chain);
		carried_names_writer_add(writer, place / 2, found ? &function : NULL, chain, depth);
	}
	g_autoptr(GBytes) names = carried_names_writer_finish(writer);
	if (names)
		archive_write_member(bundle->out, MEMBER_NAMES, key, names);
	return FALSE;
}

static void write_elf(Bundle *bundle, MemberKind kind, const Identity *identity,
		      const ElfFile *file)
{
	g_autofree char *key = identity_to_hex(identity);
	if (!g_hash_table_add(bundle->members, g_strdup_printf("%d %s", kind, key)))
		return;
	size_t size = elf_file_info(file)->size;
	g_autofree void *data = g_try_malloc(size);
	if (!data) {
		command_note(bundle->command, "%s is too large to include",
			     elf_file_info(file)->path);
		return;
	}
	g_autoptr(GBytes) bytes = g_bytes_new_static(data, elf_file_read_some(file, 0, data, size));
	archive_write_member(bundle->out, kind, key, bytes);
}

static gboolean write_binaries(void *key, void *value, void *data)
{
	(void)key;
	Bundle *bundle = data;
	const ImageInfo *info = &((SampledImage *)value)->image->info;
	DebugImage *image = debug_info_image(bundle->debug, info);
	g_autoptr(GError) error = NULL;
	const ElfFile *binary = debug_image_binary(image, &error);
	if (binary)
		write_elf(bundle, MEMBER_BINARY, &info->identity, binary);
	else if (!image_is_kernel(info))
		command_note(bundle->command, "left out: %s", error->message);
	const ElfFile *debug_file = debug_image_debug_file(image);
	if (debug_file && debug_file != binary)
		write_elf(bundle, MEMBER_DEBUG_FILE, &info->identity, debug_file);
	const ElfFile *shared = debug_image_shared_debug_file(image);
	if (shared)
		write_elf(bundle, MEMBER_DEBUG_FILE, &elf_file_info(shared)->identity, shared);
	return FALSE;
}

BundleCounts bundle_finish(Bundle *bundle, bool binaries)
{
	g_tree_foreach(bundle->images, write_names, bundle);
	if (binaries)
		g_tree_foreach(bundle->images, write_binaries, bundle);
	for (const char *const *note = debug_info_notes(bundle->debug); *note; note++)
		command_note(bundle->command, "%s", *note);
	archive_write_end(bundle->out);
	return bundle->counts;
}
