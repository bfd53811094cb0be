#include "daemon/record/plan.h"
#include "tests/libevents/fake_sysfs.h"
#include "tests/unit.h"

#include <unistd.h>

/* The events that a command is sampled by, each with "@cpus" or "@threads". */
static char *plan_for(const char *text, PlanLimits limits)
{
	g_auto(FakeSysfs) sysfs = fake_sysfs_new();
	g_autoptr(TallyEventList) events = tally_event_list_new();
	ck_assert(tally_event_list_parse(events, text, &sysfs.options, NULL));
	g_autoptr(Settings) settings = settings_new(FOR_RECORD);
	g_autoptr(Scope) scope = scope_new(settings, getpid(), NULL);
	limits.ring_bytes = 1 << 20;
	Plan *plan = plan_new(settings, scope, events, &limits);
	ck_assert(plan_counter(plan, 0)->follows_threads == !plan->picks_tree);

	GString *words = g_string_new(NULL);
	for (guint i = 1; i < plan->counters->len; i++) {
		const PlannedCounter *counter = plan_counter(plan, i);
		g_string_append_printf(
			words, "%s%s@%s",
			i == 1		       ? ""
			: counter->leader == i ? " "
					       : "+",
			g_array_index(plan->infos, CounterInfo, counter->source.counter).name,
			counter->follows_threads ? "threads" : "cpus");
	}
	plan_free(plan);
	return g_string_free(words, FALSE);
}

static void check_plan(const char *text, PlanLimits limits, const char *expected)
{
	g_autofree char *planned = plan_for(text, limits);
	ck_assert_str_eq(planned, expected);
}

TEST(one_timer_stands_in_for_the_cycles_of_all_kinds_of_core)
{
	check_plan("cycles", (PlanLimits){ .no_cycles = true }, "cpu-clock@cpus");
	check_plan("cycles,{cs,faults}", (PlanLimits){ .no_cycles = true },
		   "cpu-clock@cpus cs@threads+faults@threads");
	check_plan("{cycles,faults}", (PlanLimits){ .no_cycles = true },
		   "cpu-clock@threads+faults@threads");
}
END_TEST

TEST(only_counters_of_time_leave_their_threads)
{
	check_plan("cycles,faults,task-clock", (PlanLimits){ 0 },
		   "cpu_atom/cycles/@cpus cpu_core/cycles/@cpus faults@threads task-clock@cpus");
	check_plan("faults", (PlanLimits){ 0 }, "faults@threads");
	check_plan("cpu-clock", (PlanLimits){ .per_thread = true }, "cpu-clock@threads");
}
END_TEST
