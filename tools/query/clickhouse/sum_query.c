#include "tools/query/clickhouse/sum_query.h"

#include "tools/profile/builder.h"
#include "tools/profile/intake.h"
#include "tools/profile/waiting.h"
#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/schema.h"
#include "tools/query/clickhouse/sql.h"

#include <inttypes.h>

/* Each column's size in bytes, or 0 for a text, and its value where the query leaves it out. */
static const struct {
	size_t size;
	uint64_t absent;
} layout[COLUMN_COUNT] = {
	[COLUMN_EVENT] = { 2, 0 },	   [COLUMN_TIME] = { 4, 0 },
	[COLUMN_PID] = { 4, UNKNOWN_ID },  [COLUMN_TID] = { 4, UNKNOWN_ID },
	[COLUMN_CPU] = { 2, UNKNOWN_CPU }, [COLUMN_WAIT] = { 1, WAIT_NONE },
	[COLUMN_TRUNCATED] = { 1, 0 },	   [COLUMN_LEAF] = { 8, 0 },
	[COLUMN_CALLERS] = { 8, 0 },
};

/* An event's index in the overview, since the server groups by numbers faster than by texts. */
static const char *event_key(Profile *profile, const GArray *events)
{
	if (events->len == 1)
		return NULL;
	g_autoptr(GString) sql = g_string_new("toUInt16(transform(event, [");
	for (size_t i = 0; i < events->len; i++) {
		g_string_append(sql, i ? ", " : "");
		sql_append_text(sql, g_array_index(events, SentEvent, i).name);
	}
	for (size_t i = 0; i < events->len; i++)
		g_string_append_printf(sql, i ? ", %zu" : "], [%zu", i);
	g_string_append(sql, "], 0))");
	return profile_intern(profile, sql->str);
}

static const char *time_key(Profile *profile)
{
	if (!profile->detail.bucket_length)
		return NULL;
	int64_t seconds = profile->detail.bucket_length / NS_PER_SECOND;
	g_autofree char *sql =
		g_strdup_printf("toUInt32(intDiv(" SAMPLE_TIME_SQL ", %" PRId64 ") * %" PRId64 ")",
				seconds, seconds);
	return profile_intern(profile, sql);
}

/* Waits, and samples in a runtime's own code, are charged further up even in a flat report. */
static void choose_code_keys(SumQuery *query, Profile *profile, const Conditions *conditions,
			     bool waits)
{
	bool by_stack = selection_looks_at(conditions->selection, TEXT_SYMBOL);
	bool by_image = selection_looks_at(conditions->selection, TEXT_IMAGE);
	if (profile->detail.flags & DETAIL_WITHOUT_CODE && !by_stack &&
	    !(waits && intake_needs_wait_stacks(profile->detail)) &&
	    !(by_image && (waits || conditions->has_runtime_code)))
		return;
	query->keys[COLUMN_LEAF] = "leaf";
	query->has_all_stacks = intake_needs_stacks(profile->detail) || by_stack;
	if (query->has_all_stacks)
		query->keys[COLUMN_CALLERS] = "callers";
	else if (conditions->has_runtime_code)
		query->keys[COLUMN_CALLERS] =
			"toUInt64(if(wait != 0 OR " IN_RUNTIME_CODE_SQL ", callers, 0))";
	else if (waits)
		query->keys[COLUMN_CALLERS] = "toUInt64(if(wait != 0, callers, 0))";
}

SumQuery sum_query_make(Profile *profile, const Overview *overview, const Conditions *conditions)
{
	unsigned flags = profile->detail.flags;
	bool waits = false;
	for (size_t i = 0; i < overview->events->len; i++)
		waits |= g_str_equal(g_array_index(overview->events, SentEvent, i).name,
				     OFF_CPU_EVENT);
	if (waits && flags & DETAIL_WAITING_THREADS)
		flags |= DETAIL_COMM | DETAIL_TID;

	SumQuery query = { .event_count = overview->events->len };
	const char **keys = query.keys;
	keys[COLUMN_EVENT] = event_key(profile, overview->events);
	keys[COLUMN_TIME] = time_key(profile);
	keys[COLUMN_HOST] = flags & (DETAIL_HOST | DETAIL_RUN) ? "host" : NULL;
	keys[COLUMN_PROCESS] = flags & (DETAIL_EXECUTABLE | DETAIL_PID) ? "process" : NULL;
	keys[COLUMN_COMM] = flags & DETAIL_COMM ? "comm" : NULL;
	keys[COLUMN_CGROUP] =
		flags & (DETAIL_CGROUP | DETAIL_SERVICE | DETAIL_USER) ? "cgroup" : NULL;
	keys[COLUMN_NAME_LABEL] = flags & DETAIL_SERVICE ? LABEL_SQL(NAME_LABEL) : NULL;
	keys[COLUMN_USER_LABEL] = flags & DETAIL_USER ? LABEL_SQL(USER_LABEL) : NULL;
	keys[COLUMN_PID] = flags & DETAIL_PID ? "pid" : NULL;
	keys[COLUMN_TID] = flags & DETAIL_TID ? "tid" : NULL;
	keys[COLUMN_CPU] = flags & DETAIL_CPU ? "cpu" : NULL;
	keys[COLUMN_WAIT] = waits ? "wait" : NULL;
	keys[COLUMN_TRUNCATED] = "truncated";
	choose_code_keys(&query, profile, conditions, waits);
	return query;
}

char *sum_query_keys(const SumQuery *query)
{
	GString *keys = g_string_new(NULL);
	for (SumColumn column = 0; column < COLUMN_COUNT; column++)
		if (query->keys[column])
			g_string_append_printf(keys, "%s%s", keys->len ? ", " : "",
					       query->keys[column]);
	return g_string_free(keys, FALSE);
}

bool sum_query_take(const SumQuery *query, Cursor *reply, GStringChunk *strings, Sum *sum)
{
	if (!cursor_left(reply))
		return false;
	g_string_chunk_clear(strings);
	for (SumColumn column = 0; column < COLUMN_COUNT; column++) {
		size_t size = layout[column].size;
		bool present = query->keys[column];
		sum->numbers[column] =
			present && size ? cursor_unsigned(reply, size) : layout[column].absent;
		sum->texts[column] = present && !size ? take_text(reply, strings) : NULL;
	}
	sum->weight.samples = cursor_u64(reply);
	sum->weight.value = cursor_u64(reply);
	if (sum->numbers[COLUMN_EVENT] >= query->event_count)
		cursor_fail(reply);
	return !reply->failed;
}
