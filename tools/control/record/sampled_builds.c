#include "tools/control/record/sampled_builds.h"

#include "libsample/store/reader.h"
#include "libsample/store/session.h"
#include "tools/debuginfo/kept_builds.h"

/* `images` holds an Image for the path of each copy. */
static void add_images(GHashTable *images, const char *path, int64_t since)
{
	g_autoptr(Reader) reader = reader_open(path, NULL);
	if (!reader || !reader_overlaps(reader, (TimeRange){ since, INT64_MAX }))
		return;
	const Tables *tables = reader_load(reader, ALL_TIME, READ_LEAVES, NULL);
	for (size_t i = 0; tables && i < tables->image_count; i++) {
		char *copy = kept_build_path(&tables->images[i], "");
		if (copy)
			g_hash_table_insert(images, copy,
					    image_new(&tables->images[i], NULL, NULL));
	}
}

void sampled_builds_keep(const Command *command, const char *directory, int64_t since)
{
	g_autoptr(GHashTable) images =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)image_unref);
	g_auto(GStrv) paths = session_list(directory, NULL);
	for (char **path = paths; path && *path; path++)
		add_images(images, *path, since);

	g_autoptr(GPtrArray) infos = g_ptr_array_new();
	g_autoptr(GList) found = g_hash_table_get_values(images);
	for (GList *item = found; item; item = item->next)
		g_ptr_array_add(infos, &((Image *)item->data)->info);
	g_autoptr(GError) error = NULL;
	if (!kept_builds_add(infos, &error))
		command_note(command, "%s", error->message);
}
