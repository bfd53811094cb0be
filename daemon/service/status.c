#include "daemon/service/status.h"

#define GROUP "status"
#define LOST_GROUP "lost"

typedef enum {
	NUMBER,
	TEXT,
	LIST,
} FieldType;

static const struct {
	const char *key;
	FieldType type;
	size_t offset;
} fields[] = {
	{ "uptime", NUMBER, offsetof(Status, uptime) },
	{ "cpu-time", NUMBER, offsetof(Status, cpu_time) },
	{ "memory", NUMBER, offsetof(Status, memory) },
	{ "frequency", NUMBER, offsetof(Status, frequency) },
	{ "period", NUMBER, offsetof(Status, period) },
	{ "max-size", NUMBER, offsetof(Status, max_size) },
	{ "max-age", NUMBER, offsetof(Status, max_age) },
	{ "samples", NUMBER, offsetof(Status, totals.samples) },
	{ "truncated", NUMBER, offsetof(Status, totals.truncated) },
	{ "events", LIST, offsetof(Status, events) },
	{ "notes", LIST, offsetof(Status, notes) },
	{ "unwinder", TEXT, offsetof(Status, unwinder) },
	{ "scope", TEXT, offsetof(Status, scope) },
	{ "write-failure", TEXT, offsetof(Status, write_failure) },
	{ "reload-failure", TEXT, offsetof(Status, reload_failure) },
};

void status_clear(Status *status)
{
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		void *field = G_STRUCT_MEMBER_P(status, fields[i].offset);
		if (fields[i].type == TEXT)
			g_clear_pointer((char **)field, g_free);
		else if (fields[i].type == LIST)
			g_clear_pointer((GStrv *)field, g_strfreev);
	}
}

char *status_to_text(const Status *status)
{
	g_autoptr(GKeyFile) file = g_key_file_new();
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		const char *key = fields[i].key;
		const void *field = G_STRUCT_MEMBER_P(status, fields[i].offset);
		if (fields[i].type == NUMBER) {
			g_key_file_set_uint64(file, GROUP, key, *(const uint64_t *)field);
		} else if (fields[i].type == TEXT && *(char *const *)field) {
			g_autofree char *text = g_utf8_make_valid(*(char *const *)field, -1);
			g_key_file_set_string(file, GROUP, key, text);
		} else if (fields[i].type == LIST && *(const GStrv *)field) {
			GStrv list = *(const GStrv *)field;
			g_key_file_set_string_list(file, GROUP, key, (const char *const *)list,
						   g_strv_length(list));
		}
	}
	for (LossReason reason = 0; reason < LOSS_REASON_COUNT; reason++)
		g_key_file_set_uint64(file, LOST_GROUP, loss_reason_name(reason),
				      status->totals.lost[reason]);
	return g_key_file_to_data(file, NULL, NULL);
}

bool status_from_text(const char *text, Status *status, GError **error)
{
	g_autoptr(GKeyFile) file = g_key_file_new();
	if (!g_key_file_load_from_data(file, text, -1, G_KEY_FILE_NONE, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		const char *key = fields[i].key;
		void *field = G_STRUCT_MEMBER_P(status, fields[i].offset);
		if (fields[i].type == NUMBER)
			*(uint64_t *)field = g_key_file_get_uint64(file, GROUP, key, NULL);
		else if (fields[i].type == TEXT)
			*(char **)field = g_key_file_get_string(file, GROUP, key, NULL);
		else
			*(GStrv *)field = g_key_file_get_string_list(file, GROUP, key, NULL, NULL);
	}
	for (LossReason reason = 0; reason < LOSS_REASON_COUNT; reason++)
		status->totals.lost[reason] =
			g_key_file_get_uint64(file, LOST_GROUP, loss_reason_name(reason), NULL);
	return true;
}
