#include "tools/control/compact/reach_view.h"

#include "libsample/units/times.h"
#include "tools/cli/amount.h"
#include "tools/cli/json.h"

#define DAY (86400.0 * NS_PER_SECOND)

static char *describe_stacks(const LevelReach *level)
{
	if (level->kept >= 1)
		return g_strdup("all");
	if (level->kept > 0.5)
		return g_strdup_printf("%.0f%%", MIN(100 * level->kept, 99));
	return g_strdup_printf("1 in %s",
			       amount_count((uint64_t)(1 / MAX(level->kept, 1e-12) + 0.5)).text);
}

static char *describe_step(uint64_t step)
{
	uint64_t seconds = step / NS_PER_SECOND;
	if (!seconds || step % NS_PER_SECOND)
		return g_strdup(step ? amount_time((double)step).text : "-");
	if (seconds % 60)
		return g_strdup_printf("%u s", (unsigned)seconds);
	return seconds % 3600 ? g_strdup_printf("%u min", (unsigned)seconds / 60)
			      : g_strdup_printf("%u h", (unsigned)seconds / 3600);
}

static char *describe_length(double ns)
{
	return ns >= 2 * DAY ? g_strdup_printf("%.0f days", ns / DAY)
			     : g_strdup(ns > 0 ? amount_time(ns).text : "-");
}

void reach_print(const Reach *reach, const char *indent, FILE *out)
{
	if (!reach->level_count)
		return;
	bool projects =
		reach->levels[0].projected || reach->levels[reach->level_count - 1].projected;
	fprintf(out, "%s%-16s %-9s %-21s %s\n", indent, "stacks kept", "time step", "back to",
		projects ? "which is   in time" : "which is");
	for (const LevelReach *level = reach->levels; level < reach->levels + reach->level_count;
	     level++) {
		g_autofree char *stacks = describe_stacks(level);
		g_autofree char *step = describe_step(level->step);
		g_autofree char *since = level->since ? time_format(level->since) : g_strdup("-");
		g_autofree char *length = describe_length(
			level->since ? (double)(reach->span.end - level->since) : 0);
		g_autofree char *projected = describe_length((double)level->projected);
		fprintf(out, "%s%-16s %-9s %-21s %-*s%s\n", indent, stacks, step, since,
			projects ? 11 : 0, length, projects ? projected : "");
	}
}

json_object *reach_to_json(const Reach *reach)
{
	json_object *array = json_object_new_array();
	for (const LevelReach *level = reach->levels; level < reach->levels + reach->level_count;
	     level++) {
		json_object *object = json_object_new_object();
		g_autofree char *start = level->since ? time_format_iso(level->since) : NULL;
		json_set_count(object, "level", level->level);
		json_set_real(object, "kept", level->kept);
		json_set_known_count(object, "step", level->step);
		json_set_text(object, "start", start);
		json_set_count(object, "size", level->size);
		json_set_known_count(object, "projected", level->projected);
		json_object_array_add(array, object);
	}
	return array;
}
