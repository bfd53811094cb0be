#include "tools/views/diff/gate.h"

#include "tools/views/report/key_columns.h"

static double amount_gone(const Comparison *comparison)
{
	double amount = 0;
	for (size_t i = 0; i < comparison->changes->len; i++) {
		const Change *change = &g_array_index(comparison->changes, Change, i);
		amount += change->after.mean <= 0 ? change->before.mean : 0;
	}
	return amount;
}

/*
 * Whether a row's growth may only be time that moved from other rows. Inlining moves time into a
 * caller, whose time with its callees does not grow by that. Stacks cannot show this for a function
 * that is no longer inlined, or one that was reached by a tail call. So in a faster program, a row
 * is also excused if it is new, or if rows that are gone held as much time as it gained.
 */
static bool may_have_moved(const Comparison *comparison, const Change *change, double percent)
{
	if (percent_of(change->growth_with_callees, comparison->total.before.mean) <= percent)
		return true;
	return !comparison->by.shares && change_amount(&comparison->total) < 0 &&
	       (change->before.mean <= 0 || amount_gone(comparison) >= change_amount(change));
}

static char *regression_text(const Comparison *comparison, const Change *change, double percent)
{
	double growth = percent_of(change_amount(change), comparison->total.before.mean);
	if (!change_stands_out(change) || growth <= percent ||
	    (change != &comparison->total && may_have_moved(comparison, change, percent)))
		return NULL;
	GString *text = g_string_new(change == &comparison->total ? "the total " : "");
	for (size_t i = 0; change != &comparison->total && i < comparison->by.keys.count; i++) {
		if (comparison->by.keys.keys[i] == KEY_DEFINITION && !change->values[i].text)
			continue;
		g_autofree char *value =
			key_value_text(comparison->by.keys.keys[i], change->values[i]);
		g_string_append_printf(text, "%s ", value);
	}
	g_string_append_printf(
		text,
		"grew by %s, which is %.1f%% of the baseline's total and above the limit of %g%%%s",
		comparison_amount(comparison, change_amount(change)).text, growth, percent,
		comparison->repeated ? "" : " (judged by sampling error alone)");
	return g_string_free(text, FALSE);
}

char *gate_find_regression(const Comparison *comparison, double percent)
{
	char *text = regression_text(comparison, &comparison->total, percent);
	for (size_t i = 0; !text && i < comparison->changes->len; i++)
		text = regression_text(comparison, &g_array_index(comparison->changes, Change, i),
				       percent);
	return text;
}
