#include "libsample/store/encode/catalog.h"

enum {
	MAX_ANCESTORS = 16,
	DUE_SIZE = 1 << 20,
	DUE_IMAGES = 4096,
	FULL_IMAGES = 8192,
	FULL_TASKS = 65536,
	RECENT_BITS = 9,
};

typedef struct {
	const void *object;
	uint32_t id;
} RecentId;

/* The ids of one kind of object, and their definitions that are not yet written. */
typedef struct {
	GHashTable *ids; /* by address; holds a reference to each */
	uint32_t next_id;
	uint32_t first_new_id;
	Columns out;
	RecentId recent[1 << RECENT_BITS]; /* spares most lookups in `ids` */
} IdTable;

struct Catalog {
	IdTable images, processes, threads;
	GPtrArray *image_by_id;
	GArray *first_alike;	    /* uint32_t, by thread id */
	GHashTable *first_by_label; /* GBytes to thread id */

	/*
	 * The previous values in the open segments. The next are stored as differences from them.
	 */
	uint32_t last_pid;
	uint64_t last_start_time;
	uint32_t last_process;
	uint32_t last_tid;
	uint32_t exit_count;
};

static IdTable id_table_start(GDestroyNotify unref)
{
	return (IdTable){ g_hash_table_new_full(NULL, NULL, unref, NULL), .next_id = 1,
			  .first_new_id = 1 };
}

static void id_table_clear(IdTable *table)
{
	g_hash_table_unref(table->ids);
	columns_clear(&table->out);
}

static uint32_t id_table_find(IdTable *table, const void *object)
{
	RecentId *recent =
		&table->recent[(uintptr_t)object * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
	if (recent->object != object || !recent->id)
		*recent = (RecentId){ object,
				      GPOINTER_TO_UINT(g_hash_table_lookup(table->ids, object)) };
	return recent->id;
}

static uint32_t id_table_add(IdTable *table, void *reference)
{
	g_hash_table_insert(table->ids, reference, GUINT_TO_POINTER(table->next_id));
	return table->next_id++;
}

static void id_table_put_head(IdTable *table)
{
	put_number(&table->out, HEADS, table->first_new_id);
	put_number(&table->out, HEADS, table->next_id - table->first_new_id);
	table->first_new_id = table->next_id;
}

Catalog *catalog_new(void)
{
	Catalog *catalog = g_new(Catalog, 1);
	*catalog = (Catalog){
		.images = id_table_start((GDestroyNotify)image_unref),
		.processes = id_table_start((GDestroyNotify)process_unref),
		.threads = id_table_start((GDestroyNotify)thread_unref),
		.image_by_id = g_ptr_array_new(),
		.first_alike = g_array_new(false, true, sizeof(uint32_t)),
		.first_by_label = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							(GDestroyNotify)g_bytes_unref, NULL),
	};
	g_ptr_array_set_size(catalog->image_by_id, 1);
	g_array_set_size(catalog->first_alike, 1);
	return catalog;
}

void catalog_free(Catalog *catalog)
{
	id_table_clear(&catalog->images);
	id_table_clear(&catalog->processes);
	id_table_clear(&catalog->threads);
	g_ptr_array_unref(catalog->image_by_id);
	g_array_unref(catalog->first_alike);
	g_hash_table_unref(catalog->first_by_label);
	g_free(catalog);
}

static void put_image(Columns *out, const ImageInfo *info)
{
	size_t identity_size = MIN(info->identity.size, IDENTITY_MAX_SIZE);
	size_t segment_count = MIN(info->segment_count, IMAGE_MAX_SEGMENTS);
	/* A kernel's addresses are a secret, so only anonymous memory keeps its own. */
	bool in_kernel = info->kind == IMAGE_KERNEL || info->kind == IMAGE_MODULE;

	put_string(out, IMAGE_PATHS, info->path, MAX_TEXT_LENGTH);
	put_number(out, IMAGE_FLAGS, info->holds_runtime);
	put_number(out, IMAGE_NUMBERS, info->kind);
	put_number(out, IMAGE_NUMBERS, info->identity.kind);
	put_number(out, IMAGE_NUMBERS, identity_size);
	g_string_append_len(column(out, IMAGE_NUMBERS), (const char *)info->identity.bytes,
			    identity_size);
	put_number(out, IMAGE_NUMBERS, info->machine);
	put_signed(out, IMAGE_NUMBERS, info->mtime);
	put_number(out, IMAGE_NUMBERS, info->size);
	put_number(out, IMAGE_NUMBERS, info->embedded_offset);
	put_number(out, IMAGE_NUMBERS, in_kernel ? 0 : info->start);
	put_number(out, IMAGE_NUMBERS, in_kernel ? 0 : info->end);
	put_number(out, IMAGE_NUMBERS, segment_count);
	for (size_t i = 0; i < segment_count; i++) {
		put_number(out, IMAGE_NUMBERS, info->segments[i].offset);
		put_number(out, IMAGE_NUMBERS, info->segments[i].address);
		put_number(out, IMAGE_NUMBERS, info->segments[i].size);
	}
}

uint32_t catalog_image_id(Catalog *catalog, Image *image)
{
	uint32_t id = id_table_find(&catalog->images, image);
	if (id)
		return id;
	put_image(&catalog->images.out, &image->info);
	g_ptr_array_add(catalog->image_by_id, image);
	return id_table_add(&catalog->images, image_ref(image));
}

static uint32_t process_id(Catalog *catalog, Process *process, unsigned generation)
{
	uint32_t id = id_table_find(&catalog->processes, process);
	if (id || !process || generation > MAX_ANCESTORS)
		return id;
	uint32_t parent = process_id(catalog, process->parent, generation + 1);
	id = id_table_add(&catalog->processes, process_ref(process));

	Columns *out = &catalog->processes.out;
	put_signed(out, PROCESS_PIDS, (uint64_t)process->pid - catalog->last_pid);
	put_signed(out, PROCESS_STARTS, process->start_time - catalog->last_start_time);
	put_number(out, PROCESS_LINEAGE, process->exec_number);
	put_number(out, PROCESS_LINEAGE, parent ? id - parent : 0);
	put_string(out, PROCESS_TEXTS, process->executable, MAX_TEXT_LENGTH);
	put_string(out, PROCESS_TEXTS, process->arguments, MAX_TEXT_LENGTH);
	put_string(out, PROCESS_COMMS, process->comm, MAX_TEXT_LENGTH);
	catalog->last_pid = process->pid;
	catalog->last_start_time = process->start_time;
	return id;
}

static uint32_t first_with_label(Catalog *catalog, const Thread *thread, uint32_t id)
{
	GString *text = g_string_new(NULL);
	const char *parts[] = { thread->comm, thread->cgroup, thread->process->executable,
				thread->user, thread->host_name };
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		g_string_append_c(g_string_append(text, parts[i] ?: ""), 0);
	g_autoptr(GBytes) label = g_string_free_to_bytes(text);

	uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(catalog->first_by_label, label));
	if (!first)
		g_hash_table_insert(catalog->first_by_label, g_bytes_ref(label),
				    GUINT_TO_POINTER(id));
	return first ?: id;
}

uint32_t catalog_thread_id(Catalog *catalog, Thread *thread)
{
	uint32_t id = id_table_find(&catalog->threads, thread);
	if (id)
		return id;
	id = id_table_add(&catalog->threads, thread_ref(thread));
	uint32_t first = first_with_label(catalog, thread, id);
	g_array_append_val(catalog->first_alike, first);

	Columns *out = &catalog->threads.out;
	uint32_t process = process_id(catalog, thread->process, 0);
	put_signed(out, THREAD_NUMBERS, (uint64_t)process - catalog->last_process);
	put_signed(out, THREAD_NUMBERS, (uint64_t)thread->tid - catalog->last_tid);
	put_string(out, THREAD_TEXTS, thread->comm, MAX_TEXT_LENGTH);
	put_string(out, THREAD_TEXTS, thread->cgroup, MAX_TEXT_LENGTH);
	put_string(out, THREAD_OWNERS, thread->user, MAX_TEXT_LENGTH);
	put_string(out, THREAD_OWNERS, thread->host_name, MAX_TEXT_LENGTH);
	catalog->last_process = process;
	catalog->last_tid = thread->tid;
	return id;
}

void catalog_add_exit(Catalog *catalog, Process *process, uint64_t time)
{
	uint32_t id = id_table_find(&catalog->processes, process);
	if (!id)
		return;
	put_number(&catalog->processes.out, PROCESS_EXITS, id);
	put_signed(&catalog->processes.out, PROCESS_EXITS, time - process->start_time);
	catalog->exit_count++;
}

Image *catalog_image(const Catalog *catalog, uint32_t id)
{
	return g_ptr_array_index(catalog->image_by_id, id);
}

uint32_t catalog_first_alike(const Catalog *catalog, uint32_t thread)
{
	return g_array_index(catalog->first_alike, uint32_t, thread);
}

static size_t text_size(const IdTable *table, unsigned index)
{
	return table->out.bytes[index] ? table->out.bytes[index]->len : 0;
}

bool catalog_is_due(const Catalog *catalog)
{
	size_t size = text_size(&catalog->images, IMAGE_PATHS) +
		      text_size(&catalog->processes, PROCESS_TEXTS) +
		      text_size(&catalog->processes, PROCESS_COMMS) +
		      text_size(&catalog->threads, THREAD_TEXTS) +
		      text_size(&catalog->threads, THREAD_OWNERS);
	return size > DUE_SIZE ||
	       catalog->images.next_id - catalog->images.first_new_id > DUE_IMAGES;
}

bool catalog_is_full(const Catalog *catalog)
{
	return catalog->images.next_id > FULL_IMAGES || catalog->processes.next_id > FULL_TASKS ||
	       catalog->threads.next_id > FULL_TASKS;
}

void catalog_put(Catalog *catalog, Packer *packer, ClockPair clock)
{
	if (columns_size(&catalog->images.out)) {
		id_table_put_head(&catalog->images);
		packer_put(packer, CHUNK_IMAGES, NO_SPAN, &catalog->images.out);
	}
	if (columns_size(&catalog->processes.out)) {
		id_table_put_head(&catalog->processes);
		put_number(&catalog->processes.out, HEADS, catalog->exit_count);
		put_signed(&catalog->processes.out, HEADS, clock.wall - clock.monotonic);
		packer_put(packer, CHUNK_PROCESSES, NO_SPAN, &catalog->processes.out);
	}
	if (columns_size(&catalog->threads.out)) {
		id_table_put_head(&catalog->threads);
		packer_put(packer, CHUNK_THREADS, NO_SPAN, &catalog->threads.out);
	}
	catalog->last_pid = catalog->last_process = catalog->last_tid = catalog->exit_count = 0;
	catalog->last_start_time = 0;
}

static gboolean is_unused(void *object, void *id, void *by_id)
{
	bool unused = reference_is_last(object);
	if (unused && by_id)
		g_ptr_array_index((GPtrArray *)by_id, GPOINTER_TO_UINT(id)) = NULL;
	return unused;
}

/*
 * Returns how many objects it dropped. New objects may get their addresses, so `recent` is emptied.
 */
static size_t id_table_release(IdTable *table, GPtrArray *by_id)
{
	memset(table->recent, 0, sizeof table->recent);
	return g_hash_table_foreach_remove(table->ids, is_unused, by_id);
}

void catalog_release(Catalog *catalog)
{
	id_table_release(&catalog->threads, NULL);
	/*
	 * A process holds its parent, so each round can drop the parents of those that the last one
	 * dropped.
	 */
	for (int round = 0; round <= MAX_ANCESTORS; round++)
		if (!id_table_release(&catalog->processes, NULL))
			break;
	id_table_release(&catalog->images, catalog->image_by_id);
}
