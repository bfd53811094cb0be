#include "daemon/runtimes/function_list.h"

typedef struct {
	uint64_t serial;
	const char *name, *file;
	uint32_t first_line;
} Entry;

struct FunctionList {
	GMutex lock; /* for `entries` */
	GArray *entries;
	GStringChunk *text;
	GHashTable *files;
	size_t bytes, *total;
};

FunctionList *function_list_new(size_t *total)
{
	FunctionList *list = g_new0(FunctionList, 1);
	g_mutex_init(&list->lock);
	list->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	list->text = g_string_chunk_new(16 << 10);
	list->files = g_hash_table_new(g_str_hash, g_str_equal);
	list->total = g_atomic_rc_box_acquire(total);
	return list;
}

void function_list_free(FunctionList *list)
{
	__atomic_fetch_sub(list->total, list->bytes, __ATOMIC_RELAXED);
	g_atomic_rc_box_release(list->total);
	g_hash_table_unref(list->files);
	g_string_chunk_free(list->text);
	g_array_unref(list->entries);
	g_mutex_clear(&list->lock);
	g_free(list);
}

size_t function_list_add(FunctionList *list, uint64_t serial, const FunctionText *text)
{
	size_t bytes = 2 * sizeof(Entry) + text->name->len;
	char *file = g_hash_table_lookup(list->files, text->file->str);
	if (!file) {
		file = g_string_chunk_insert(list->text, text->file->str);
		g_hash_table_add(list->files, file);
		bytes += sizeof(Entry) + text->file->len;
	}
	Entry entry = { serial, g_string_chunk_insert(list->text, text->name->str), file,
			text->first_line };
	g_mutex_lock(&list->lock);
	g_array_append_val(list->entries, entry);
	g_mutex_unlock(&list->lock);
	list->bytes += bytes;
	__atomic_fetch_add(list->total, bytes, __ATOMIC_RELAXED);
	return bytes;
}

static int compare_serials(const void *left, const void *right)
{
	const Entry *a = left, *b = right;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

bool function_list_find(FunctionList *list, uint64_t offset, Function *function)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&list->lock);
	Entry key = { .serial = offset >> FUNCTION_LINE_BITS };
	guint index;
	if (!g_array_binary_search(list->entries, &key, compare_serials, &index))
		return false;
	const Entry *entry = &g_array_index(list->entries, Entry, index);
	*function = (Function){ .start = entry->serial << FUNCTION_LINE_BITS,
				.size = 1 << FUNCTION_LINE_BITS,
				.name = entry->name,
				.source = NAMES_RUNTIME,
				.file = entry->file,
				.first_line = entry->first_line };
	return true;
}
