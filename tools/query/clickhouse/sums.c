#include "tools/query/clickhouse/sums.h"

#include "tools/cli/amount.h"
#include "tools/profile/buckets.h"
#include "tools/profile/builder.h"
#include "tools/profile/intake.h"
#include "tools/query/clickhouse/draws.h"
#include "tools/query/clickhouse/fleet_stacks.h"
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
	FleetStacks *fleet_stacks;
	GStringChunk *strings; /* of the last sum that was read */
} FleetAnswer;

static void fleet_answer_clear(FleetAnswer *answer)
{
	overview_clear(&answer->overview);
	draws_free(answer->draws);
	uncertainty_clear(&answer->uncertainty);
	fleet_stacks_free(answer->fleet_stacks);
	g_string_chunk_free(answer->strings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FleetAnswer, fleet_answer_clear)

static bool choose_draws(FleetAnswer *answer, ClickHouse *server, const Conditions *conditions,
			 GError **error)
{
	uint64_t quick = answer->query->accuracy == ACCURACY_ESTIMATE ? 0 : QUICK_SAMPLES;
	if (!answer->sums.has_all_stacks || !query_may_estimate(answer->query) ||
	    answer->overview.totals.samples <= quick)
		return true;
	answer->draws =
		draws_new(server, conditions, answer->sums.keys[COLUMN_EVENT] ?: "toUInt16(0)",
			  answer->sums.event_count, error);
	if (!answer->draws)
		return false;
	if (draws_sample_count(answer->draws) <= quick)
		g_clear_pointer(&answer->draws, draws_free);
	return true;
}

static GBytes *fetch_sums(FleetAnswer *answer, ClickHouse *server, GError **error)
{
	g_auto(Conditions) conditions = { 0 };
	if (!conditions_make(server, &answer->query->selection, &answer->overview, &conditions,
			     error))
		return NULL;
	answer->sums = sum_query_make(answer->profile, &answer->overview, &conditions);
	if (!choose_draws(answer, server, &conditions, error))
		return NULL;
	g_autofree char *keys = sum_query_keys(&answer->sums);
	g_autoptr(GString) sql = g_string_new(NULL);
	g_string_printf(sql,
			"SELECT %s, sum(samples), sum(value) FROM samples FINAL "
			"PREWHERE %s WHERE 1%s GROUP BY %s",
			keys, conditions.sql->str, conditions.late->str, keys);
	if (answer->draws)
		draws_append_having(answer->draws, keys, sql);
	return conditions_select(server, &conditions, sql->str, error);
}

static bool take_sum(const FleetAnswer *answer, Cursor *cursor, Sum *sum)
{
	return sum_query_take(&answer->sums, cursor, answer->strings, sum);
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

static ProfileRow row_of(FleetAnswer *answer, const Sum *sum)
{
	Profile *profile = answer->profile;
	uint64_t cpu = sum->numbers[COLUMN_CPU];
	ProfileRow row = { .time = sum->numbers[COLUMN_TIME] * NS_PER_SECOND,
			   .cpu = cpu == UNKNOWN_CPU ? UNKNOWN_ID : cpu,
			   .wait = sum->numbers[COLUMN_WAIT],
			   .cut = known_cut(sum->numbers[COLUMN_TRUNCATED]),
			   .woken = sum->weight.samples > 0,
			   .weight = sum->weight };
	if (profile->detail.flags & DETAIL_RUN)
		row.run = GPOINTER_TO_UINT(g_hash_table_lookup(
			answer->overview.hosts, profile_intern(profile, sum->texts[COLUMN_HOST])));
	row.thread = add_thread(profile, sum, row.wait != WAIT_NONE);
	return row;
}

static void add_sum(FleetAnswer *answer, Intake *intake, Sum *sum, uint32_t node)
{
	Profile *profile = answer->profile;
	uint32_t sent = sum->numbers[COLUMN_EVENT];
	bool estimated = answer->draws && draws_scale(answer->draws, sent, &sum->weight);
	answer->uncertainty.met_estimate |= estimated;
	SourceStack stack = { node,
			      fleet_stacks_charged_frame(answer->fleet_stacks, node,
							 sum->numbers[COLUMN_WAIT] != WAIT_NONE) };
	if (answer->sums.keys[COLUMN_LEAF] &&
	    !selection_passes(&answer->query->selection, TEXT_IMAGE,
			      profile_frame_image(profile, stack.frame)->info.path))
		return;
	SentEvent to = g_array_index(answer->overview.events, SentEvent, sent);
	if (!fleet_stacks_is_in_focus(answer->fleet_stacks, node)) {
		profile_add_unfocused(profile, to.own, sum->weight);
		profile_add_unfocused(profile, to.wall, sum->weight);
		return;
	}

	ProfileRow row = row_of(answer, sum);
	const uint32_t events[] = { to.own, to.wall };
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		if ((row.event = events[i]) == NO_INDEX)
			continue;
		if (intake_add(intake, &row, stack) != NO_INDEX && estimated)
			uncertainty_add(&answer->uncertainty, row.event, row.weight.value);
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
static bool fetch_code(FleetAnswer *answer, ClickHouse *server, GBytes *sums, GArray *nodes,
		       GError **error)
{
	Sum sum;
	Cursor cursor = rows_cursor(sums);
	while (take_sum(answer, &cursor, &sum)) {
		fleet_stacks_want_callers(answer->fleet_stacks, sum.numbers[COLUMN_CALLERS]);
		if (answer->draws)
			draws_count(answer->draws, sum.numbers[COLUMN_EVENT], sum.weight);
	}
	if (!clickhouse_check_reply(&cursor, error) ||
	    !fleet_stacks_fetch_callers(answer->fleet_stacks, server, error))
		return false;
	for (cursor = rows_cursor(sums); take_sum(answer, &cursor, &sum);) {
		uint32_t node = fleet_stacks_add(answer->fleet_stacks, sum.numbers[COLUMN_LEAF],
						 sum.numbers[COLUMN_CALLERS]);
		g_array_append_val(nodes, node);
		if (!query_check_size(fleet_stacks_size(answer->fleet_stacks), error))
			return false;
	}
	return fleet_stacks_fetch_frames(answer->fleet_stacks, server, error);
}

static bool add_sums(FleetAnswer *answer, ClickHouse *server, GBytes *sums, GError **error)
{
	g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	if (!fetch_code(answer, server, sums, nodes, error))
		return false;
	StackNodes tree = fleet_stacks_tree(answer->fleet_stacks);
	g_autoptr(Intake) intake = intake_new(answer->profile, &tree);
	Cursor cursor = rows_cursor(sums);
	Sum sum;
	for (size_t i = 0; take_sum(answer, &cursor, &sum); i++) {
		add_sum(answer, intake, &sum, g_array_index(nodes, uint32_t, i));
		if (!query_check_size(fleet_stacks_size(answer->fleet_stacks) +
					      profile_size(answer->profile),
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
	g_auto(FleetAnswer) answer = { .query = query,
				       .uncertainty = uncertainty_make(),
				       .profile = profile,
				       .fleet_stacks = fleet_stacks_new(profile, selection),
				       .strings = g_string_chunk_new(1024) };
	if (!check_tables(server, error) ||
	    !overview_fetch(server, selection, profile, &answer.overview, error))
		return NULL;
	set_origin(profile, server, g_hash_table_size(answer.overview.hosts));
	profile_set_resolution(profile, NS_PER_MINUTE);
	if (!query_check_buckets(profile, error))
		return NULL;

	g_autoptr(GBytes) sums = fetch_sums(&answer, server, error);
	if (!sums || !add_sums(&answer, server, sums, error))
		return NULL;
	profile->precision = uncertainty_precision(&answer.uncertainty, profile);
	if (!profile->row_count)
		profile->coverage.unselected = answer.overview.totals.samples;
	return g_steal_pointer(&profile);
}
