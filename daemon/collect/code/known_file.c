#include "daemon/collect/code/known_file.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/named_image.h"
#include "libsample/image/identity.h"

enum {
	MAX_UNUSED = 512
};

typedef struct {
	UnnamedReason reason;
	Image *image;
} Nameless;

static guint hash_name(const void *data)
{
	const FileName *name = data;
	return g_str_hash(name->path) + (guint)name->inode;
}

static gboolean names_equal(const void *left, const void *right)
{
	const FileName *a = left, *b = right;
	return a->device == b->device && a->inode == b->inode && a->generation == b->generation &&
	       strcmp(a->path, b->path) == 0 && a->identity.size == b->identity.size &&
	       memcmp(a->identity.bytes, b->identity.bytes, a->identity.size) == 0;
}

static void free_nameless(void *nameless)
{
	image_unref(((Nameless *)nameless)->image);
	g_free(nameless);
}

static void drop_oldest_unused(KnownFiles *files)
{
	KnownFile *known = g_queue_pop_head_link(&files->unused)->data;
	g_hash_table_remove(files->by_name, &known->name);
	g_clear_pointer(&known->binary, binary_unref);
	g_slist_free_full(known->nameless, free_nameless);
	g_free((char *)known->name.path);
	g_free(known);
}

void known_files_clear(KnownFiles *files)
{
	while (files->unused.length)
		drop_oldest_unused(files);
	g_clear_pointer(&files->by_name, g_hash_table_unref);
}

KnownFile *known_files_find(KnownFiles *files, const FileName *name)
{
	if (!files->by_name)
		files->by_name = g_hash_table_new(hash_name, names_equal);
	KnownFile *known = g_hash_table_lookup(files->by_name, name);
	if (known)
		return known_file_ref(known);
	known = g_new(KnownFile, 1);
	*known = (KnownFile){
		.name = *name, .files = files, .references = 1, .unused_link.data = known
	};
	known->name.path = g_strdup(name->path);
	g_hash_table_insert(files->by_name, &known->name, known);
	return known;
}

KnownFile *known_file_ref(KnownFile *known)
{
	if (known->references++ == 0)
		g_queue_unlink(&known->files->unused, &known->unused_link);
	return known;
}

void known_file_unref(KnownFile *known)
{
	if (--known->references)
		return;
	g_queue_push_tail_link(&known->files->unused, &known->unused_link);
	if (known->files->unused.length > MAX_UNUSED)
		drop_oldest_unused(known->files);
}

/*
 * When the file was last written, on the monotonic clock. Its owner can set its mtime to anything,
 * but a mere rename moves its ctime. So the ctime alone decides only where the content is known to
 * have changed.
 */
static uint64_t written_at(const BinaryFacts *now, const BinaryFacts *before)
{
	const FileStamp *stamp = &now->stamp;
	bool replaced = before && before->stamp.device == stamp->device &&
			before->info->embedded_offset == now->info->embedded_offset &&
			!identity_equal(&before->info->identity, &now->info->identity);
	uint64_t written = replaced ? stamp->changed : MIN(stamp->modified, stamp->changed);
	return stamp->inode ? clock_monotonic_of(CLOCK_REALTIME, MAX(written, stamp->born)) : 0;
}

void known_file_set_binary(KnownFile *known, Binary *binary, const NameTrust *trust, uint64_t time)
{
	if (binary != known->binary) {
		const BinaryFacts *now = binary_facts(binary);
		const BinaryFacts *before = known->binary ? binary_facts(known->binary) : NULL;
		known->has_twins |= before && before->stamp.device != now->stamp.device;
		known->written_at = written_at(now, before);
		known->first_found_at = clock_now();
	}
	g_clear_pointer(&known->binary, binary_unref);
	known->binary = binary;
	known->trust = *trust;
	known->found_at = time;
}

Image *known_file_nameless(KnownFile *known, UnnamedReason reason)
{
	for (GSList *link = known->nameless; link; link = link->next)
		if (((Nameless *)link->data)->reason == reason)
			return ((Nameless *)link->data)->image;
	const FileName *name = &known->name;
	ImageInfo info = { .kind = g_str_has_prefix(name->path, "[vdso") ? IMAGE_VDSO : IMAGE_USER,
			   .path = name->path,
			   .identity = known->recorded_identity };
	Nameless *nameless = g_new(Nameless, 1);
	*nameless = (Nameless){ reason, named_image_without_names(&info, reason) };
	known->nameless = g_slist_prepend(known->nameless, nameless);
	return nameless->image;
}
