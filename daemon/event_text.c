#include "daemon/event_text.h"

#include "libsample/image/symbol_table.h"

G_DEFINE_QUARK(tally_events_error, events_error)

bool events_error_set(GError **error, const TallyError *cause)
{
	g_set_error_literal(error, EVENTS_ERROR, cause->kind, cause->message);
	return false;
}

const char *events_error_reason(const TallyError *error)
{
	const char *reason = strstr(error->message, ": ");
	bool names_event = g_str_has_prefix(error->message, "cannot count") ||
			   g_str_has_prefix(error->message, "cannot sample") ||
			   error->message[0] == '\'';
	return names_event && reason ? reason + 2 : error->message;
}

static bool find_function(const ElfFile *file, uint32_t table_type, const char *name,
			  uint64_t *offset)
{
	SymbolTable *table = symbol_table_new(file, table_type);
	uint64_t address;
	bool found = symbol_table_address_of(table, name, &address);
	symbol_table_free(table);
	return found && elf_file_offset_of(file, address, offset);
}

static bool resolve_symbol(G_GNUC_UNUSED void *context, const char *path, const char *symbol,
			   uint64_t *offset, TallyError *error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(ElfFile) file = elf_file_open(path, 0, &cause);
	if (!file) {
		g_strlcpy(error->message, cause->message, sizeof error->message);
		return false;
	}
	g_snprintf(error->message, sizeof error->message,
		   "%s has no function '%s'\nGive its name as nm prints it, or its file offset.",
		   path, symbol);
	return find_function(file, SHT_SYMTAB, symbol, offset) ||
	       find_function(file, SHT_DYNSYM, symbol, offset);
}

TallyEventList *event_text_parse(const char *const *texts, GError **error)
{
	const TallyParseOptions options = { .size = sizeof options,
					    .resolve_symbol = resolve_symbol };
	g_autoptr(TallyEventList) list = tally_event_list_new();
	if (!list)
		g_error("out of memory");
	for (; *texts; texts++) {
		TallyError cause;
		if (!tally_event_list_parse(list, *texts, &options, &cause)) {
			events_error_set(error, &cause);
			return NULL;
		}
	}
	return g_steal_pointer(&list);
}
