#include "daemon/service/status.h"

#define GROUP "status"
#define LOST_GROUP "lost"
#define GAP_GROUP "gap %zu"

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
	{ "bpf-time", NUMBER, offsetof(Status, bpf_time) },
	{ "memory", NUMBER, offsetof(Status, memory) },
	{ "frequency", NUMBER, offsetof(Status, frequency) },
	{ "period", NUMBER, offsetof(Status, period) },
	{ "max-size", NUMBER, offsetof(Status, max_size) },
	{ "max-age", NUMBER, offsetof(Status, max_age) },
	{ "writer-delay", NUMBER, offsetof(Status, writer_delay) },
	{ "samples", NUMBER, offsetof(Status, totals.samples) },
	{ "truncated", NUMBER, offsetof(Status, totals.truncated) },
	{ "events", LIST, offsetof(Status, events) },
	{ "notes", LIST, offsetof(Status, notes) },
	{ "problems", LIST, offsetof(Status, problems) },
	{ "repairs", LIST, offsetof(Status, repairs) },
	{ "unwinder", TEXT, offsetof(Status, unwinder) },
	{ "waits", TEXT, offsetof(Status, waits) },
	{ "no-deaths", TEXT, offsetof(Status, no_deaths) },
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
	gap_list_clear(&status->gaps);
}

static void put_gaps(GKeyFile *file, const GapList *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const Gap *gap = &list->gaps[i];
		g_autofree char *group = g_strdup_printf(GAP_GROUP, i);
		g_autofree char *subject = g_utf8_make_valid(gap->subject ?: "", -1);
		g_key_file_set_int64(file, group, "start", gap->range.start);
		g_key_file_set_int64(file, group, "end", gap->range.end);
		g_key_file_set_uint64(file, group, "reason", gap->reason);
		g_key_file_set_string(file, group, "subject", subject);
	}
}

static void get_gaps(GKeyFile *file, GapList *list)
{
	for (size_t i = 0; i < GAPS_KEPT; i++) {
		g_autofree char *group = g_strdup_printf(GAP_GROUP, i);
		g_autofree char *subject = g_key_file_get_string(file, group, "subject", NULL);
		uint64_t reason = g_key_file_get_uint64(file, group, "reason", NULL);
		TimeRange range = { g_key_file_get_int64(file, group, "start", NULL),
				    g_key_file_get_int64(file, group, "end", NULL) };
		if (subject && range.start >= 0 && range.start <= range.end)
			gap_list_add(list, &(Gap){ range,
						   reason < GAP_REASON_COUNT ? reason : GAP_UNKNOWN,
						   subject });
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
	put_gaps(file, &status->gaps);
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
	get_gaps(file, &status->gaps);
	return true;
}
