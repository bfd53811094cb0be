#include "tools/views/diff/sides.h"

#include "libsample/store/session.h"
#include "libsample/units/times.h"
#include "tools/profile/survey.h"

void sides_clear(Sides *sides)
{
	g_free(sides->since);
	g_free(sides->until);
	g_strfreev(sides->operands);
	g_clear_pointer(&sides->before, profile_free);
	g_clear_pointer(&sides->after, profile_free);
}

bool sides_are_ranges(const Sides *sides)
{
	return sides->since || sides->until;
}

static bool choose_sessions(const Sides *sides, Selection *before, Selection *after, GError **error)
{
	size_t count = g_strv_length(sides->operands);
	if (count > 2 || (count == 2 && (after->directory || after->daemon))) {
		g_set_error(error, USAGE_ERROR, 0, "there are more than two sessions to compare");
		return false;
	}
	if (count > 0) {
		before->directory = sides->operands[0];
		before->daemon = false;
	}
	if (count > 1)
		after->directory = sides->operands[1];
	return true;
}

bool sides_choose_ranges(const Sides *sides, Selection *before, Selection *after, GError **error)
{
	if (!time_parse_range("--before-", sides->since, sides->until, g_get_real_time() * 1000,
			      &before->since, &before->until, error))
		return command_reject_option(error, NULL);
	if (sides->operands && *sides->operands)
		return true;
	if (!sides->until && after->since > before->since)
		before->until = after->since;
	if (after->since == INT64_MIN && before->until < after->until)
		after->since = before->until;
	if (before->until <= after->since || after->until <= before->since)
		return true;
	g_set_error(
		error, USAGE_ERROR, 0,
		"the two ranges overlap\nGive the baseline with --before-since and --before-until, and "
		"the other with --since and --until.");
	return false;
}

static char *previous_recording(const char *path, GError **error)
{
	g_autofree char *previous = g_build_filename(path, PREVIOUS_DIRECTORY, NULL);
	if (g_file_test(previous, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&previous);
	g_set_error(
		error, SELECTION_ERROR, SELECTION_ERROR_EMPTY,
		"no baseline: %s holds no earlier recording\nRecord again, name two sessions, or give a "
		"range with --before-since and --before-until.",
		path);
	return NULL;
}

bool sides_open(Sides *sides, const Command *command, const Selection *selection, Detail detail,
		GError **error)
{
	/* These borrow all that they point to. */
	Selection before = *selection, after = *selection;
	if (!choose_sessions(sides, &before, &after, error) ||
	    (sides_are_ranges(sides) && !sides_choose_ranges(sides, &before, &after, error)))
		return false;
	sides->after = profile_open(command, &after, detail, error);
	if (!sides->after)
		return false;

	const char *path = sides->after->origin.source;
	g_autofree char *baseline = *sides->operands ? session_choose(command, &before, error)
				    : sides_are_ranges(sides) ? g_strdup(path)
							      : previous_recording(path, error);
	sides->before =
		baseline ? profile_open_path(command, baseline, &before, detail, error) : NULL;
	if (baseline && !sides->before)
		g_prefix_error(error, "no baseline: ");
	return sides->before;
}
