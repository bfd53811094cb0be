#include "daemon/runtimes/java/vm_tables.h"

enum {
	MAX_ROWS = 4096, /* no release has 1,000 */
	MAX_NAME = 64,
};

struct VmTables {
	GHashTable *values;
};

bool vm_read_text(const RemoteMemory *memory, uint64_t address, char *text, size_t size)
{
	bool read = remote_read(memory, text, size - 1, address);
	text[read ? size - 1 : 0] = '\0';
	return read;
}

static bool read_name(const RemoteMemory *memory, uint64_t pointer, char name[MAX_NAME])
{
	return vm_read_text(memory, remote_word(memory, pointer), name, MAX_NAME);
}

static void add_value(VmTables *tables, char *name, uint64_t value)
{
	g_hash_table_insert(tables->values, name, GSIZE_TO_POINTER(value));
}

static void read_fields(VmTables *tables, const RemoteMemory *memory, const uint64_t *at)
{
	char type[MAX_NAME], name[MAX_NAME];
	for (uint64_t i = 0; i < MAX_ROWS; i++) {
		uint64_t row = at[JAVA_FIELDS] + i * at[JAVA_FIELD_STRIDE];
		if (!read_name(memory, row + at[JAVA_FIELD_TYPE], type) ||
		    !read_name(memory, row + at[JAVA_FIELD_NAME], name))
			break;
		add_value(tables, g_strconcat(type, "::", name, NULL),
			  remote_word(memory, row + at[JAVA_FIELD_ADDRESS])
				  ?: remote_word(memory, row + at[JAVA_FIELD_OFFSET]));
	}
}

static void read_types(VmTables *tables, const RemoteMemory *memory, const uint64_t *at)
{
	char name[MAX_NAME];
	for (uint64_t i = 0; i < MAX_ROWS; i++) {
		uint64_t row = at[JAVA_TYPES] + i * at[JAVA_TYPE_STRIDE];
		if (!read_name(memory, row + at[JAVA_TYPE_NAME], name))
			break;
		add_value(tables, g_strdup(name), remote_word(memory, row + at[JAVA_TYPE_SIZE]));
	}
}

VmTables *vm_tables_read(const RemoteMemory *memory, const uint64_t *symbols)
{
	uint64_t at[JAVA_SYMBOL_COUNT];
	for (size_t i = 0; i < JAVA_SYMBOL_COUNT; i++)
		at[i] = remote_word(memory, symbols[i]);
	if (!at[JAVA_FIELD_STRIDE] || !at[JAVA_TYPE_STRIDE])
		return NULL;
	VmTables *tables = g_new(VmTables, 1);
	tables->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	read_fields(tables, memory, at);
	read_types(tables, memory, at);
	return tables;
}

void vm_tables_free(VmTables *tables)
{
	g_hash_table_unref(tables->values);
	g_free(tables);
}

bool vm_tables_find(const VmTables *tables, const char *names, uint64_t *value)
{
	g_auto(GStrv) list = g_strsplit(names, " ", -1);
	void *found;
	for (char **name = list; *name; name++)
		if (g_hash_table_lookup_extended(tables->values, *name, NULL, &found)) {
			*value = GPOINTER_TO_SIZE(found);
			return true;
		}
	return false;
}
