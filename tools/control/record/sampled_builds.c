#include "tools/control/record/sampled_builds.h"

#include "libsample/store/reader.h"
#include "libsample/store/session.h"
#include "tools/debuginfo/kept_builds.h"

typedef struct {
	GArray *builds;	     /* of SampledBuild */
	GPtrArray *images;   /* of Image, which own the ImageInfo of `builds` */
	GHashTable *numbers; /* from the path of a copy to 1 more than its build's index */
} Found;

static void sampled_build_clear(void *data)
{
	g_array_unref(((SampledBuild *)data)->offsets);
}

/* NULL for an image that is not kept. */
static GArray *offsets_of(Found *found, const ImageInfo *info)
{
	g_autofree char *path = kept_build_path(info, "");
	if (!path)
		return NULL;
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(found->numbers, path));
	if (!number) {
		Image *image = image_new(info, NULL, NULL);
		SampledBuild build = { &image->info, g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
		g_ptr_array_add(found->images, image);
		number = g_array_append_val(found->builds, build)->len;
		g_hash_table_insert(found->numbers, g_steal_pointer(&path),
				    GUINT_TO_POINTER(number));
	}
	return g_array_index(found->builds, SampledBuild, number - 1).offsets;
}

static void add_file(Found *found, const char *path, int64_t since)
{
	g_autoptr(Reader) reader = reader_open(path, NULL);
	if (!reader || !reader_overlaps(reader, (TimeRange){ since, INT64_MAX }))
		return;
	const Tables *tables = reader_load(reader, ALL_TIME, READ_LEAVES, NULL);
	if (!tables)
		return;
	g_autofree GArray **offsets = g_new0(GArray *, tables->image_count);
	for (size_t i = 0; i < tables->image_count; i++)
		offsets[i] = offsets_of(found, &tables->images[i]);
	for (size_t i = 0; i < tables->frame_count; i++) {
		const StoredFrame *frame = &tables->frames[i];
		uint64_t offset = (uint64_t)frame->offset - frame->is_return;
		if (offsets[frame->image])
			g_array_append_val(offsets[frame->image], offset);
	}
}

void sampled_builds_keep(const Command *command, const char *directory, int64_t since)
{
	g_autoptr(GArray) builds = g_array_new(FALSE, FALSE, sizeof(SampledBuild));
	g_array_set_clear_func(builds, sampled_build_clear);
	g_autoptr(GPtrArray) images = g_ptr_array_new_with_free_func((GDestroyNotify)image_unref);
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) paths = session_list(directory, NULL);
	for (char **path = paths; path && *path; path++)
		add_file(&(Found){ builds, images, numbers }, *path, since);
	g_autoptr(GError) error = NULL;
	if (!kept_builds_add((const SampledBuild *)builds->data, builds->len, &error))
		command_note(command, "%s", error->message);
}
