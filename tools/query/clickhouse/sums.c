#include "tools/query/clickhouse/sums.h"

#include "tools/cli/amount.h"
#include "tools/profile/buckets.h"
#include "tools/profile/builder.h"
#include "tools/profile/intake.h"
#include "tools/query/clickhouse/code.h"
#include "tools/query/clickhouse/draws.h"
#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/schema.h"
#include "tools/query/clickhouse/sum_query.h"
#include "tools/query/uncertainty.h"

enum {
	/* The stacks of about this many samples are fetched in a second. */
	QUICK_SAMPLES = 200000
};

typedef struct {
	const Query *query;
	Profile *profile;
	Overview overview;
	SumQuery sums;
	Draws *draws; /* NULL for an exact answer */
	Uncertainty uncertainty;
	Code *code;
	GStringChunk *strings; /* of the last sum that was read */
} Loader;

static void loader_clear(Loader *loader)
{
	overview_clear(&loader->overview);
	draws_free(loader->draws);
	uncertainty_clear(&loader->uncertainty);
	code_free(loader->code);
	g_string_chunk_free(loader->strings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

static bool choose_draws(Loader *loader, ClickHouse *server, const Conditions *conditions,
			 GError **error)
{
	uint64_t quick = loader->query->accuracy == ACCURACY_ESTIMATE ? 0 : QUICK_SAMPLES;
	if (!loader->sums.has_all_stacks || !query_may_estimate(loader->query) ||
	    loader->overview.totals.samples <= quick)
		return true;
	loader->draws =
		draws_new(server, conditions, loader->sums.keys[COLUMN_EVENT] ?: "toUInt16(0)",
			  loader->sums.event_count, error);
	if (!loader->draws)
		return false;
	if (draws_sample_count(loader->draws) <= quick)
		g_clear_pointer(&loader->draws, draws_free);
	return true;
}

static GBytes *fetch_sums(Loader *loader, ClickHouse *server, GError **error)
{
	g_auto(Conditions) conditions = { 0 };
	if (!conditions_make(server, &loader->query->selection, &loader->overview, &conditions,
			     error))
		return NULL;
	loader->sums = sum_query_make(loader->profile, &loader->overview, &conditions);
	if (!choose_draws(loader, server, &conditions, error))
		return NULL;
	g_autofree char *keys = sum_query_keys(&loader->sums);
	g_autoptr(GString) sql = g_string_new(NULL);
	g_string_printf(sql,
			"SELECT %s, sum(samples), sum(value) FROM samples FINAL "
			"PREWHERE %s WHERE 1%s GROUP BY %s",
			keys, conditions.sql->str, conditions.late->str, keys);
	if (loader->draws)
		draws_append_having(loader->draws, keys, sql);
	return conditions_select(server, &conditions, sql->str, error);
}

static bool take_sum(const Loader *loader, Cursor *cursor, Sum *sum)
{
	return sum_query_take(&loader->sums, cursor, loader->strings, sum);
}

static const char *label_value(const char *label)
{
	const char *equals = label ? strchr(label, '=') : NULL;
	return equals ? equals + 1 : NULL;
}

static uint32_t add_thread(Profile *profile, const Sum *sum, bool waits)
{
	ProfileProcess process = { .host = sum->texts[COLUMN_HOST],
				   .executable = sum->texts[COLUMN_PROCESS],
				   .pid = sum->numbers[COLUMN_PID],
				   .parent = NO_INDEX };
	ProfileThread thread = { profile_add_process(profile, &process), sum->numbers[COLUMN_TID],
				 sum->texts[COLUMN_COMM], sum->texts[COLUMN_CGROUP],
				 .user = label_value(sum->texts[COLUMN_USER_LABEL]) };
	profile_name_owners(profile, &thread, label_value(sum->texts[COLUMN_NAME_LABEL]));
	return (waits ? profile_add_waiting_thread : profile_add_thread)(profile, &thread);
}

static CutReason known_cut(uint64_t stored)
{
	return stored < CUT_REASON_COUNT ? stored : CUT_UNKNOWN;
}

static ProfileRow row_of(Loader *loader, const Sum *sum)
{
	Profile *profile = loader->profile;
	uint64_t cpu = sum->numbers[COLUMN_CPU];
	ProfileRow row = { .time = sum->numbers[COLUMN_TIME] * NS_PER_SECOND,
			   .cpu = cpu == UNKNOWN_CPU ? UNKNOWN_ID : cpu,
			   .wait = sum->numbers[COLUMN_WAIT],
			   .cut = known_cut(sum->numbers[COLUMN_TRUNCATED]),
			   .woken = sum->weight.samples > 0,
			   .weight = sum->weight };
	if (profile->detail.flags & DETAIL_RUN)
		row.run = GPOINTER_TO_UINT(g_hash_table_lookup(
			loader->overview.hosts, profile_intern(profile, sum->texts[COLUMN_HOST])));
	row.thread = add_thread(profile, sum, row.wait != WAIT_NONE);
	return row;
}

static void add_sum(Loader *loader, Intake *intake, Sum *sum, uint32_t node)
{
	Profile *profile = loader->profile;
	uint32_t sent = sum->numbers[COLUMN_EVENT];
	bool estimated = loader->draws && draws_scale(loader->draws, sent, &sum->weight);
	loader->uncertainty.met_estimate |= estimated;
	SourceStack stack = { node, code_charged_frame(loader->code, node,
						       sum->numbers[COLUMN_WAIT] != WAIT_NONE) };
	if (loader->sums.keys[COLUMN_LEAF] &&
	    !selection_passes(&loader->query->selection, TEXT_IMAGE,
			      profile_frame_image(profile, stack.frame)->info.path))
		return;
	SentEvent to = g_array_index(loader->overview.events, SentEvent, sent);
	if (!code_is_in_focus(loader->code, node)) {
		profile_add_unfocused(profile, to.own, sum->weight);
		profile_add_unfocused(profile, to.wall, sum->weight);
		return;
	}

	ProfileRow row = row_of(loader, sum);
	const uint32_t events[] = { to.own, to.wall };
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		if ((row.event = events[i]) == NO_INDEX)
			continue;
		if (intake_add(intake, &row, stack) != NO_INDEX && estimated)
			uncertainty_add(&loader->uncertainty, row.event, row.weight.value);
	}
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

/* Adds to `nodes` the stack of each sum. */
static bool fetch_code(Loader *loader, ClickHouse *server, GBytes *sums, GArray *nodes,
		       GError **error)
{
	Sum sum;
	Cursor cursor = rows_cursor(sums);
	while (take_sum(loader, &cursor, &sum)) {
		code_want_callers(loader->code, sum.numbers[COLUMN_CALLERS]);
		if (loader->draws)
			draws_count(loader->draws, sum.numbers[COLUMN_EVENT], sum.weight);
	}
	if (!clickhouse_check_reply(&cursor, error) ||
	    !code_fetch_stacks(loader->code, server, error))
		return false;
	for (cursor = rows_cursor(sums); take_sum(loader, &cursor, &sum);) {
		uint32_t node = code_add_stack(loader->code, sum.numbers[COLUMN_LEAF],
					       sum.numbers[COLUMN_CALLERS]);
		g_array_append_val(nodes, node);
		if (!query_check_size(code_size(loader->code), error))
			return false;
	}
	return code_fetch_frames(loader->code, server, error);
}

static bool add_sums(Loader *loader, ClickHouse *server, GBytes *sums, GError **error)
{
	g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	if (!fetch_code(loader, server, sums, nodes, error))
		return false;
	WeighedStacks tree = code_tree(loader->code);
	g_autoptr(Intake) intake = intake_new(loader->profile, &tree);
	Cursor cursor = rows_cursor(sums);
	Sum sum;
	for (size_t i = 0; take_sum(loader, &cursor, &sum); i++) {
		add_sum(loader, intake, &sum, g_array_index(nodes, uint32_t, i));
		if (!query_check_size(code_size(loader->code) + profile_size(loader->profile),
				      error))
			return false;
	}
	intake_flush(intake);
	return true;
}

Profile *sums_load(ClickHouse *server, const Query *query, GError **error)
{
	if (query->detail.flags & DETAIL_WAKER) {
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED,
			    "wakers are not pushed to the server\nAsk the host's own session.");
		return NULL;
	}
	const Selection *selection = &query->selection;
	g_autoptr(Profile) profile = query_new_profile(query);
	/* Two hosts may each have a process of one pid. */
	profile->detail.flags |= profile->detail.flags & DETAIL_PID ? DETAIL_HOST : 0;
	g_auto(Loader) loader = { .query = query,
				  .uncertainty = uncertainty_make(),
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

	g_autoptr(GBytes) sums = fetch_sums(&loader, server, error);
	if (!sums || !add_sums(&loader, server, sums, error))
		return NULL;
	profile->precision = uncertainty_precision(&loader.uncertainty, profile);
	if (!profile->row_count)
		profile->coverage.unselected = loader.overview.totals.samples;
	return g_steal_pointer(&profile);
}
