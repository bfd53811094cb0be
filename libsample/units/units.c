#include "libsample/units/units.h"

#include "libsample/store/error.h"

#include <string.h>

#define SECOND 1e9

typedef struct {
	const char *names; /* each between spaces */
	double factor;
} Unit;

static const Unit time_units[] = {
	{ " ns nsec nanosecond nanoseconds ", 1 },
	{ " us usec microsecond microseconds ", 1e3 },
	{ " ms msec millisecond milliseconds ", 1e6 },
	{ " s sec secs second seconds ", SECOND },
	{ " m min mins minute minutes ", 60 * SECOND },
	{ " h hr hrs hour hours ", 3600 * SECOND },
	{ " d day days ", 86400 * SECOND },
	{ " w week weeks ", 7 * 86400 * SECOND },
	{ " month months ", 30 * 86400 * SECOND },
	{ " y year years ", 365 * 86400 * SECOND },
	{ NULL, 0 },
};

static const Unit size_units[] = {
	{ " b byte bytes ", 1 },  { " k ki kib ", 0x1p10 },
	{ " m mi mib ", 0x1p20 }, { " g gi gib ", 0x1p30 },
	{ " t ti tib ", 0x1p40 }, { " kb ", 1e3 },
	{ " mb ", 1e6 },	  { " gb ", 1e9 },
	{ " tb ", 1e12 },	  { NULL, 0 },
};

static const char *skip_spaces(const char *text)
{
	while (g_ascii_isspace(*text))
		text++;
	return text;
}

/* Plain decimals only: strtod() would also take "inf", "0x1" and the "e" of an exponent. */
static bool take_decimal(const char **text, long double *value)
{
	const char *at = *text;
	bool has_digits = g_ascii_isdigit(*at);
	for (*value = 0; g_ascii_isdigit(*at); at++)
		*value = MIN(*value * 10 + g_ascii_digit_value(*at), 0x1p70L);
	if (*at == '.') {
		has_digits |= g_ascii_isdigit(*++at);
		for (long double scale = 1; g_ascii_isdigit(*at); at++) {
			scale /= 10;
			*value += g_ascii_digit_value(*at) * scale;
		}
	}
	*text = skip_spaces(at);
	return has_digits;
}

/* 0 when the word is no unit. */
static double take_unit(const char **text, const Unit *units)
{
	size_t length = 0;
	while (g_ascii_isalpha((*text)[length]))
		length++;
	g_autofree char *word = g_ascii_strdown(*text, length);
	g_autofree char *padded = g_strconcat(" ", word, " ", NULL);
	*text = skip_spaces(*text + length);
	while (units->names && !strstr(units->names, padded))
		units++;
	return units->factor;
}

/* Numbers with units, added up, or one number alone, which has `bare_factor`. */
static bool parse_sum(const char *text, const Unit *units, double bare_factor, long double *sum)
{
	const char *at = skip_spaces(text);
	*sum = 0;
	for (bool first = true; first || *at; first = false) {
		long double value;
		if (!take_decimal(&at, &value))
			return false;
		double factor = first && !*at ? bare_factor : take_unit(&at, units);
		if (!factor)
			return false;
		*sum += value * factor;
	}
	return true;
}

static bool parse(const char *text, const Unit *units, double bare_factor, const char *advice,
		  uint64_t *result, GError **error)
{
	long double sum;
	if (!parse_sum(text, units, bare_factor, &sum)) {
		g_set_error(error, STORE_ERROR, STORE_ERROR_SPELLING, "'%s' is not %s", text,
			    advice);
		return false;
	}
	if (sum >= 0x1p62L) {
		g_set_error(error, STORE_ERROR, STORE_ERROR_SPELLING, "'%s' is too large", text);
		return false;
	}
	*result = (uint64_t)(sum + 0.5L);
	return true;
}

bool duration_parse(const char *text, uint64_t *ns, GError **error)
{
	return parse(text, time_units, SECOND, "a duration: write it like 90s, 1h30m or 7d", ns,
		     error);
}

bool size_parse(const char *text, uint64_t *bytes, GError **error)
{
	return parse(text, size_units, 1, "a size: write it like 500M or 2GiB", bytes, error);
}
