#include "tools/views/report/cutoff.h"

#include "tools/cli/command.h"

#include <math.h>

bool percent_parse(const char *option, const char *typed, double *percent, GError **error)
{
	char *end;
	*percent = g_ascii_strtod(typed, &end);
	bool has_number = end != typed;
	g_autofree char *rest = g_strstrip(g_strdup(end));
	if (has_number && isfinite(*percent) && *percent >= 0 && (!*rest || g_str_equal(rest, "%")))
		return true;
	g_set_error(error, USAGE_ERROR, 0, "%s: '%s' is not a percentage, such as 0.5", option,
		    typed);
	return false;
}

bool cutoff_parse(const char *threshold, const char *limit, Cutoff *cutoff, GError **error)
{
	*cutoff = (Cutoff){ -1, -1 };
	if (threshold && !percent_parse("--threshold", threshold, &cutoff->threshold, error))
		return false;
	if (!limit)
		return true;
	g_autofree char *digits = g_strstrip(g_strdup(limit));
	gint64 rows;
	if (!g_ascii_string_to_signed(digits, 10, 0, LONG_MAX, &rows, NULL)) {
		g_set_error(error, USAGE_ERROR, 0,
			    "--limit: '%s' is not a number of rows (0 for all)", limit);
		return false;
	}
	cutoff->limit = rows;
	return true;
}

Cutoff cutoff_resolve(Cutoff given, Format format, Cutoff text_default)
{
	if (format == FORMAT_TEXT && given.threshold < 0 && given.limit < 0)
		given = text_default;
	return (Cutoff){ MAX(given.threshold, 0), given.limit > 0 ? given.limit : LONG_MAX };
}
