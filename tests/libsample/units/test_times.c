#include "libsample/store/header.h"
#include "libsample/units/times.h"
#include "libsample/units/units.h"
#include "tests/unit.h"

#include <stdlib.h>

/* Central Europe, without needing the time zone files. */
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"
#define NOW (INT64_C(1798196400) * NS_PER_SECOND) /* 2026-12-25 12:00 there */

static char *read_time(const char *text)
{
	setenv("TZ", ZONE, true);
	int64_t time;
	g_autoptr(GError) error = NULL;
	return time_parse(text, NOW, &time, &error) ? time_format_iso(time)
						    : g_strdup(error->message);
}

TEST(times_are_read_in_every_usual_spelling)
{
	const char *cases[][2] = {
		{ "2026-12-25 03:12", "2026-12-25T03:12:00+01:00" },
		{ "  2026/12/5   3:12:09\r\n", "2026-12-05T03:12:09+01:00" },
		{ "2026-07-01", "2026-07-01T00:00:00+02:00" },
		{ "2026-12-25T03:12:00.25Z", "2026-12-25T04:12:00.25+01:00" },
		{ "2026-12-25t03:12-05:30", "2026-12-25T09:42:00+01:00" },
		{ "2026-12-25 03:12:00 +0200", "2026-12-25T02:12:00+01:00" },
		{ "20261225T031205Z", "2026-12-25T04:12:05+01:00" },
		{ "03:12 UTC", "2026-12-25T04:12:00+01:00" },
		{ "23:59", "2026-12-25T23:59:00+01:00" },
		{ "24:00", "2026-12-26T00:00:00+01:00" },
		{ "12:30\u202fAM", "2026-12-25T00:30:00+01:00" },
		{ "3pm", "2026-12-25T15:00:00+01:00" },
		{ "@1798168320.123456789", "2026-12-25T04:12:00.123456789+01:00" },
		{ "10m ago", "2026-12-25T11:50:00+01:00" },
		{ "2 Hours Ago", "2026-12-25T10:00:00+01:00" },
		{ "-1h30m", "2026-12-25T10:30:00+01:00" },
		{ "NOW", "2026-12-25T12:00:00+01:00" },
		{ "Yesterday", "2026-12-24T00:00:00+01:00" },
		{ "yesterday at 22:05", "2026-12-24T22:05:00+01:00" },
		{ "2026-10-25 02:30+02:00", "2026-10-25T02:30:00+02:00" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *read = read_time(cases[i][0]);
		ck_assert_str_eq(read, cases[i][1]);
	}
}
END_TEST

TEST(wrong_or_ambiguous_times_say_why)
{
	const char *cases[][2] = {
		{ "", "is not a time" },
		{ "10m", "is not a time" },
		{ "12/11/2026", "is not a time" },
		{ "@1e9", "is not a time" },
		{ "@99999999999999999999", "is not a time" },
		{ "2026-02-30", "no date or time" },
		{ "25:00", "no date or time" },
		{ "13:00 pm", "no date or time" },
		{ "9999-01-01", "no date or time" },
		{ "2026-03-29 02:30", "the clocks went forward" },
		{ "2026-10-25 02:30",
		  "'2026-10-25 02:30:00+02:00' or '2026-10-25 02:30:00+01:00'" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *read = read_time(cases[i][0]);
		ck_assert_msg(strstr(read, cases[i][1]), "'%s' gave %s", cases[i][0], read);
	}
}
END_TEST

TEST(every_formatted_time_reads_back_across_clock_changes)
{
	setenv("TZ", ZONE, true);
	const int64_t changes[] = { 1774746000, 1792890000 };
	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		for (int64_t second = changes[i] - 7300; second < changes[i] + 7300;
		     second += 599) {
			g_autofree char *text = time_format(second * NS_PER_SECOND);
			int64_t time = 0;
			time_parse(text, NOW, &time, NULL);
			ck_assert_int_eq(time, second * NS_PER_SECOND);
		}
	}
}
END_TEST

static char *read_range(const char *since, const char *until)
{
	setenv("TZ", ZONE, true);
	int64_t start, end;
	g_autoptr(GError) error = NULL;
	if (!time_parse_range("--", since, until, NOW, &start, &end, &error))
		return g_strdup(error->message);
	g_autofree char *from = time_format(start);
	g_autofree char *to = time_format(end);
	return g_strconcat(from, " to ", to, NULL);
}

TEST(bare_times_in_a_range_mean_the_latest_such_range)
{
	const char *cases[][3] = {
		{ "03:10", "03:15", "2026-12-25 03:10:00 to 2026-12-25 03:15:00" },
		{ "22:00", "23:00", "2026-12-24 22:00:00 to 2026-12-24 23:00:00" },
		{ "23:50", "00:10", "2026-12-24 23:50:00 to 2026-12-25 00:10:00" },
		{ "2026-11-30 08:00", "09:00", "2026-11-30 08:00:00 to 2026-11-30 09:00:00" },
		{ "03:15", "03:10",
		  "the range is empty: --since (2026-12-25 03:15:00) is not before" },
		{ "03:10", "soon", "--until: 'soon' is not a time" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *read = read_range(cases[i][0], cases[i][1]);
		ck_assert_msg(g_str_has_prefix(read, cases[i][2]), "case %zu gave %s", i, read);
	}
}
END_TEST

TEST(durations_and_sizes_take_units_in_any_case)
{
	const struct {
		bool (*parse)(const char *, uint64_t *, GError **);
		const char *text;
		int64_t value; /* -1 when refused */
	} cases[] = {
		{ duration_parse, "90s", 90 * NS_PER_SECOND },
		{ duration_parse, " 1H 30 min ", 5400 * NS_PER_SECOND },
		{ duration_parse, "7d", 604800 * NS_PER_SECOND },
		{ duration_parse, ".25", NS_PER_SECOND / 4 },
		{ duration_parse, "0.1ms", 100000 },
		{ duration_parse, "1h30", -1 },
		{ duration_parse, "-5s", -1 },
		{ duration_parse, "1000y", -1 },
		{ duration_parse, "", -1 },
		{ size_parse, "500M", 500 << 20 },
		{ size_parse, "2GiB", INT64_C(2) << 30 },
		{ size_parse, "1.5 gb", 1500000000 },
		{ size_parse, "4096", 4096 },
		{ size_parse, "1,5G", -1 },
		{ size_parse, "5 apples", -1 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		uint64_t value;
		int64_t read = cases[i].parse(cases[i].text, &value, NULL) ? (int64_t)value : -1;
		ck_assert_msg(read == cases[i].value, "'%s' gave %ld", cases[i].text, (long)read);
	}
}
END_TEST
