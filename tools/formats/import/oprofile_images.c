#include "tools/formats/import/oprofile_images.h"

#include "daemon/collect/named_image.h"
#include "tools/formats/import/find_binary.h"
#include "tools/formats/import/saved_kernel.h"

#include <inttypes.h>

struct OprofileImages {
	Import *import;
	GHashTable *images; /* of KeyedImage */
	GHashTable *missing;
	bool unnamed_kernel;
};

static void keyed_image_free(void *data)
{
	KeyedImage *keyed = data;
	image_unref(keyed->image);
	g_hash_table_unref(keyed->sampled);
	g_free(keyed);
}

OprofileImages *oprofile_images_new(Import *import)
{
	OprofileImages *images = g_new0(OprofileImages, 1);
	images->import = import;
	images->images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, keyed_image_free);
	images->missing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return images;
}

void oprofile_images_free(OprofileImages *images)
{
	g_hash_table_unref(images->images);
	g_hash_table_unref(images->missing);
	g_free(images);
}

static Image *file_image(OprofileImages *images, const char *path, int64_t mtime)
{
	g_autoptr(ElfFile) file =
		find_binary(images->import->options, &(RecordedBinary){ path, .mtime = mtime });
	if (file)
		return named_image_of_file(file);
	g_hash_table_add(images->missing, g_strdup(path));
	return image_new(&(ImageInfo){ IMAGE_USER, path, .mtime = mtime }, NULL, NULL);
}

static Image *bracketed_image(ImageInfo info, const char *name)
{
	g_autofree char *path = *name == '[' ? g_strdup(name) : g_strconcat("[", name, "]", NULL);
	info.path = path;
	return image_new(&info, NULL, NULL);
}

static void find_image(OprofileImages *images, const OprofileImage *name, bool kernel,
		       int64_t mtime, KeyedImage *keyed)
{
	if (name->kind == OPROFILE_ANONYMOUS) {
		ImageInfo info = { IMAGE_ANONYMOUS, .start = name->start, .end = name->end };
		keyed->image = bracketed_image(info, name->name);
	} else if (name->kind == OPROFILE_KERNEL) {
		keyed->hidden = g_str_equal(name->name, "no-vmlinux");
		keyed->image = bracketed_image((ImageInfo){ .kind = IMAGE_MODULE },
					       keyed->hidden ? "kernel-unknown" : name->name);
	} else if (!kernel) {
		keyed->image = file_image(images, name->name, mtime);
	} else {
		keyed->image = saved_kernel_image(&(Identity){ .kind = IDENTITY_NONE },
						  images->import->options->kallsyms);
		images->unnamed_kernel = !images->import->options->kallsyms;
	}
}

KeyedImage *oprofile_images_get(OprofileImages *images, const OprofileImage *name, bool kernel,
				int64_t mtime)
{
	/* As a callee, anonymous memory loses its name, so it is known by its place alone. */
	g_autofree char *key = name->kind == OPROFILE_ANONYMOUS
				       ? g_strdup_printf("%u.%" PRIx64 ".%" PRIx64, name->tgid,
							 name->start, name->end)
				       : g_strdup(name->name);
	KeyedImage *keyed = g_hash_table_lookup(images->images, key);
	if (!keyed) {
		keyed = g_new0(KeyedImage, 1);
		keyed->sampled = g_hash_table_new(NULL, NULL);
		find_image(images, name, kernel, mtime, keyed);
		g_hash_table_insert(images->images, g_steal_pointer(&key), keyed);
	}
	return keyed;
}

void oprofile_images_add_notes(OprofileImages *images)
{
	note_missing_binaries(images->import, images->missing, "modification time");
	if (images->unnamed_kernel)
		import_note(
			images->import,
			"No names for the kernel: OProfile does not store which build it was. If it is the one running now, import again with --kallsyms /proc/kallsyms.");
}
