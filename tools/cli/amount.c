#include "tools/cli/amount.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

Amount amount_count(uint64_t count)
{
	char digits[sizeof "18446744073709551615"];
	int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
	Amount amount = { 0 };
	char *end = amount.text;
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return amount;
}

Amount amount_time(double nanoseconds)
{
	static const struct {
		const char *name;
		double size;
		double limit; /* in this unit */
	} units[] = {
		{ "ns", 1, 999.5 },  { "us", 1e3, 999.5 },   { "ms", 1e6, 999.5 },
		{ "s", 1e9, 599.5 }, { "min", 60e9, 119.5 }, { "h", 3600e9, INFINITY },
	};
	size_t i = 0;
	while (i + 1 < G_N_ELEMENTS(units) && nanoseconds >= units[i].size * units[i].limit)
		i++;
	double number = nanoseconds / units[i].size;
	int decimals = i == 0 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
	Amount amount;
	g_snprintf(amount.text, sizeof amount.text, "%.*f %s", decimals, number,
		   nanoseconds > 0 ? units[i].name : "s");
	return amount;
}

Amount amount_bytes(double bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB" };
	size_t i = 0;
	for (; i + 1 < G_N_ELEMENTS(units) && bytes >= 999.5; i++)
		bytes /= 1000;
	int decimals = i == 0 || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2;
	Amount amount;
	g_snprintf(amount.text, sizeof amount.text, "%.*f %s", decimals, bytes, units[i]);
	return amount;
}

Amount amount_of(double value, const char *unit)
{
	if (g_strcmp0(unit, "ns") == 0)
		return amount_time(value);
	if (g_strcmp0(unit, "bytes") == 0)
		return amount_bytes(value);
	return amount_count(value < 0x1p64 ? (uint64_t)round(value) : UINT64_MAX);
}

double percent_of(double part, double whole)
{
	return whole > 0 ? 100 * (part / whole) : 0;
}
