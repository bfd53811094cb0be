#include "tools/query/clickhouse/sums.h"

#include "tools/cli/amount.h"
#include "tools/profile/buckets.h"
#include "tools/profile/builder.h"
#include "tools/profile/intake.h"
#include "tools/profile/waiting.h"
#include "tools/query/clickhouse/code.h"
#include "tools/query/clickhouse/conditions.h"
#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/schema.h"
#include "tools/query/clickhouse/sql.h"

#include <inttypes.h>

typedef enum {
	COLUMN_EVENT,
	COLUMN_TIME,
	COLUMN_HOST,
	COLUMN_PROCESS,
	COLUMN_COMM,
	COLUMN_CGROUP,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_CPU,
	COLUMN_WAIT,
	COLUMN_TRUNCATED,
	COLUMN_LEAF,
	COLUMN_CALLERS,
	COLUMN_COUNT
} Column;

/* The size of each in bytes, or 0 for a text, and its value where the query leaves it out. */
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

typedef struct {
	uint64_t numbers[COLUMN_COUNT];
	const char *texts[COLUMN_COUNT];
	Weight weight;
} Sum;

typedef struct {
	const Selection *selection;
	Profile *profile;
	Overview overview;
	Code *code;
	const char
		*keys[COLUMN_COUNT]; /* the SQL that the query groups by; NULL to leave one out */
	GStringChunk *strings;	     /* of the last sum that was read */
} Loader;

static void loader_clear(Loader *loader)
{
	overview_clear(&loader->overview);
	code_free(loader->code);
	g_string_chunk_free(loader->strings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

/* An event's index in the overview, since the server groups by numbers faster than by texts. */
static const char *event_key(Loader *loader)
{
	const GArray *events = loader->overview.events;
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
	return profile_intern(loader->profile, sql->str);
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

static void choose_keys(Loader *loader)
{
	unsigned flags = loader->profile->detail.flags;
	bool waits = false;
	for (size_t i = 0; i < loader->overview.events->len; i++)
		waits |= g_str_equal(g_array_index(loader->overview.events, SentEvent, i).name,
				     OFF_CPU_EVENT);
	if (waits && flags & DETAIL_WAITING_THREADS)
		flags |= DETAIL_COMM | DETAIL_TID;

	const char **keys = loader->keys;
	keys[COLUMN_EVENT] = event_key(loader);
	keys[COLUMN_TIME] = time_key(loader->profile);
	keys[COLUMN_HOST] = flags & (DETAIL_HOST | DETAIL_RUN) ? "host" : NULL;
	keys[COLUMN_PROCESS] = flags & (DETAIL_EXECUTABLE | DETAIL_PID) ? "process" : NULL;
	keys[COLUMN_COMM] = flags & DETAIL_COMM ? "comm" : NULL;
	keys[COLUMN_CGROUP] = flags & DETAIL_CGROUP ? "cgroup" : NULL;
	keys[COLUMN_PID] = flags & DETAIL_PID ? "pid" : NULL;
	keys[COLUMN_TID] = flags & DETAIL_TID ? "tid" : NULL;
	keys[COLUMN_CPU] = flags & DETAIL_CPU ? "cpu" : NULL;
	keys[COLUMN_WAIT] = waits ? "wait" : NULL;
	keys[COLUMN_TRUNCATED] = "truncated";
	bool judges_stacks = selection_looks_at(loader->selection, TEXT_SYMBOL);
	bool judges_waits = waits && selection_looks_at(loader->selection, TEXT_IMAGE);
	if (flags & DETAIL_WITHOUT_CODE && !judges_stacks && !judges_waits)
		return;
	keys[COLUMN_LEAF] = "leaf";
	/* A wait is charged to a frame further up, so it needs its stack in a flat report too. */
	if (intake_needs_stacks(loader->profile->detail) || judges_stacks)
		keys[COLUMN_CALLERS] = "callers";
	else if (waits)
		keys[COLUMN_CALLERS] = "toUInt64(if(wait = 0, 0, callers))";
}

static GBytes *fetch_sums(Loader *loader, ClickHouse *server, GError **error)
{
	g_auto(Conditions) conditions = { 0 };
	if (!conditions_make(server, loader->selection, &loader->overview, &conditions, error))
		return NULL;
	g_autoptr(GString) keys = g_string_new(NULL);
	for (Column column = 0; column < COLUMN_COUNT; column++)
		if (loader->keys[column])
			g_string_append_printf(keys, "%s%s", keys->len ? ", " : "",
					       loader->keys[column]);
	g_autofree char *sql =
		g_strdup_printf("SELECT %s, sum(samples), sum(value) FROM samples FINAL "
				"PREWHERE %s WHERE 1%s GROUP BY %s",
				keys->str, conditions.sql->str, conditions.late->str, keys->str);
	return conditions_select(server, &conditions, sql, error);
}

static bool take_sum(const Loader *loader, Cursor *cursor, Sum *sum)
{
	if (!cursor_left(cursor))
		return false;
	g_string_chunk_clear(loader->strings);
	for (Column column = 0; column < COLUMN_COUNT; column++) {
		size_t size = layout[column].size;
		bool present = loader->keys[column];
		sum->numbers[column] =
			present && size ? cursor_unsigned(cursor, size) : layout[column].absent;
		sum->texts[column] = present && !size ? take_text(cursor, loader->strings) : NULL;
	}
	sum->weight.samples = cursor_u64(cursor);
	sum->weight.value = cursor_u64(cursor);
	if (sum->numbers[COLUMN_EVENT] >= loader->overview.events->len)
		cursor_fail(cursor);
	return !cursor->failed;
}

static uint32_t node_of(Loader *loader, const Sum *sum)
{
	return code_stack(loader->code, sum->numbers[COLUMN_LEAF], sum->numbers[COLUMN_CALLERS]);
}

/* False when the rest of the selection rules the row out. */
static bool find_stack(Loader *loader, const Sum *sum, SourceStack *stack)
{
	stack->node = node_of(loader, sum);
	if (stack->node == NO_INDEX)
		return false;
	const ProfileNode *nodes = code_tree(loader->code).nodes;
	stack->frame = nodes[stack->node].frame;
	if (sum->numbers[COLUMN_WAIT] == WAIT_NONE)
		return true;
	stack->frame = profile_wait_frame(loader->profile, nodes, stack->node);
	return selection_passes(loader->selection, TEXT_IMAGE,
				profile_frame_image(loader->profile, stack->frame)->info.path);
}

static uint32_t add_thread(Profile *profile, const Sum *sum, bool waits)
{
	ProfileProcess process = { .host = sum->texts[COLUMN_HOST],
				   .executable = sum->texts[COLUMN_PROCESS],
				   .pid = sum->numbers[COLUMN_PID],
				   .parent = NO_INDEX };
	ProfileThread thread = { profile_add_process(profile, &process), sum->numbers[COLUMN_TID],
				 sum->texts[COLUMN_COMM], sum->texts[COLUMN_CGROUP] };
	return (waits ? profile_add_waiting_thread : profile_add_thread)(profile, &thread);
}

static CutReason known_cut(uint64_t stored)
{
	return stored < CUT_REASON_COUNT ? stored : CUT_UNKNOWN;
}

static void add_sum(Loader *loader, Intake *intake, const Sum *sum)
{
	Profile *profile = loader->profile;
	uint64_t cpu = sum->numbers[COLUMN_CPU];
	ProfileRow row = { .time = sum->numbers[COLUMN_TIME] * NS_PER_SECOND,
			   .cpu = cpu == UNKNOWN_CPU ? UNKNOWN_ID : cpu,
			   .wait = sum->numbers[COLUMN_WAIT],
			   .cut = known_cut(sum->numbers[COLUMN_TRUNCATED]),
			   .weight = sum->weight };
	SourceStack stack;
	SentEvent event =
		g_array_index(loader->overview.events, SentEvent, sum->numbers[COLUMN_EVENT]);
	if (!find_stack(loader, sum, &stack)) {
		if (stack.node == NO_INDEX) {
			profile_add_unfocused(profile, event.own, sum->weight);
			profile_add_unfocused(profile, event.wall, sum->weight);
		}
		return;
	}
	if (profile->detail.flags & DETAIL_RUN)
		row.run = GPOINTER_TO_UINT(g_hash_table_lookup(
			loader->overview.hosts, profile_intern(profile, sum->texts[COLUMN_HOST])));
	row.thread = add_thread(profile, sum, row.wait != WAIT_NONE);
	if ((row.event = event.own) != NO_INDEX)
		intake_add(intake, &row, stack);
	if ((row.event = event.wall) != NO_INDEX)
		intake_add(intake, &row, stack);
	profile->coverage.samples += row.weight.samples;
	profile->coverage.truncated += row.cut ? row.weight.samples : 0;
	profile->cuts[row.cut] += row.weight.samples;
}

static bool check_tables(ClickHouse *server, GError **error)
{
	g_autoptr(GError) problem = NULL;
	if (schema_check(server, &problem))
		return true;
	if (g_error_matches(problem, FLEET_ERROR, FLEET_ERROR_NO_TABLE))
		g_set_error(
			error, FLEET_ERROR, FLEET_ERROR_NO_TABLE,
			"%s has no tables of tally's in the database %s\ntally push creates them.",
			clickhouse_options(server)->url, clickhouse_options(server)->database);
	else
		g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

static void set_origin(Profile *profile, const ClickHouse *server, unsigned hosts)
{
	g_autofree char *source =
		g_strdup_printf("%s host%s at %s", amount_count(hosts).text, hosts == 1 ? "" : "s",
				clickhouse_options(server)->url);
	profile->origin.source = profile_intern(profile, source);
	profile->origin.collector = "fleet";
	profile->run_count = profile->detail.flags & DETAIL_RUN ? hosts : 1;
}

static bool add_sums(Loader *loader, ClickHouse *server, GBytes *sums, GError **error)
{
	Sum sum;
	Cursor cursor = rows_cursor(sums);
	while (take_sum(loader, &cursor, &sum))
		code_want(loader->code, sum.numbers[COLUMN_LEAF], sum.numbers[COLUMN_CALLERS]);
	if (!clickhouse_check_reply(&cursor, error) || !code_fetch(loader->code, server, error))
		return false;

	/* An intake needs the whole tree first. */
	for (cursor = rows_cursor(sums); take_sum(loader, &cursor, &sum);)
		node_of(loader, &sum);
	WeighedStacks tree = code_tree(loader->code);
	g_autoptr(Intake) intake = intake_new(loader->profile, &tree);
	for (cursor = rows_cursor(sums); take_sum(loader, &cursor, &sum);)
		add_sum(loader, intake, &sum);
	intake_flush(intake);
	return true;
}

Profile *sums_load(ClickHouse *server, const Query *query, GError **error)
{
	const Selection *selection = &query->selection;
	g_autoptr(Profile) profile = query_new_profile(query);
	/* Two hosts may each have a process of one pid. */
	profile->detail.flags |= profile->detail.flags & DETAIL_PID ? DETAIL_HOST : 0;
	g_auto(Loader) loader = { .selection = selection,
				  .profile = profile,
				  .code = code_new(profile, selection),
				  .strings = g_string_chunk_new(1024) };
	if (!check_tables(server, error) ||
	    !overview_fetch(server, selection, profile, &loader.overview, error))
		return NULL;
	set_origin(profile, server, g_hash_table_size(loader.overview.hosts));
	profile_set_resolution(profile, NS_PER_MINUTE);
	if (!query_check_buckets(profile, error))
		return NULL;

	choose_keys(&loader);
	g_autoptr(GBytes) sums = fetch_sums(&loader, server, error);
	if (!sums || !add_sums(&loader, server, sums, error))
		return NULL;
	if (!profile->row_count)
		profile->coverage.unselected = loader.overview.totals.samples;
	return g_steal_pointer(&profile);
}
