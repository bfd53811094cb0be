#include "libsample/units/times.h"

#include "libsample/store/error.h"
#include "libsample/store/header.h"
#include "libsample/units/units.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	FIRST_YEAR = 1970,
	LAST_YEAR = 2200,
	DAY_SECONDS = 86400,
};

/* Matches lower-case text whose spaces are single. */
static const char calendar_pattern[] =
	"^(?:(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)"
	"|(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)"
	"|(?<word>today|yesterday|tomorrow))?"
	"(?:(?:^|,? (?:at )?|t|_)"
	"(?:(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d))?"
	"|(?<=t)(?<hour>\\d\\d)(?<minute>\\d\\d)(?<second>\\d\\d)?"
	"|(?<hour>\\d\\d?)(?= ?[ap]m))"
	"(?:(?<=[:\\d]\\d\\d)[.,](?<fraction>\\d+))?(?: ?(?<half>[ap])m)?"
	"(?: ?(?:(?<utc>z|utc|gmt)|(?<sign>[-+])(?<zonehour>\\d\\d)(?::?(?<zoneminute>\\d\\d))?))?)?$";

/* A time as it was written, before it is placed in the time zone. */
typedef struct {
	struct tm fields;
	int64_t fraction; /* ns */
	bool has_day;
	bool has_clock;
	bool has_zone;
	int zone; /* seconds east of UTC */
} WrittenTime;

static bool refuse(GError **error, const char *text, const char *why)
{
	g_set_error(error, STORE_ERROR, STORE_ERROR_SPELLING, "'%s' %s", text, why);
	return false;
}

static bool refuse_spelling(GError **error, const char *text)
{
	return refuse(
		error, text,
		"is not a time: write it like '2026-12-25 03:12', 03:12, '10m ago', yesterday or @1798168320");
}

static struct tm local_fields(int64_t seconds)
{
	struct tm fields;
	tzset();
	localtime_r(&(time_t){ seconds }, &fields);
	return fields;
}

/*
 * The moments at which the local clock shows `fields`, in order: none in an hour that is skipped,
 * and two in one that is repeated.
 */
static int local_moments(struct tm fields, int64_t moments[2])
{
	int64_t as_utc = timegm(&fields);
	int count = 0;
	for (int side = -1; side <= 1; side += 2) {
		long offset = local_fields(as_utc + side * DAY_SECONDS).tm_gmtoff;
		int64_t moment = as_utc - offset;
		if (local_fields(moment).tm_gmtoff == offset && (!count || moment != moments[0]))
			moments[count++] = moment;
	}
	return count;
}

static char *format_with(int64_t time, char separator, bool exact, bool with_zone)
{
	int64_t fraction = (time % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;
	struct tm at = local_fields(time / NS_PER_SECOND - (time % NS_PER_SECOND < 0));
	GString *text = g_string_new(NULL);
	g_string_printf(text, "%04d-%02d-%02d%c%02d:%02d:%02d", at.tm_year + 1900, at.tm_mon + 1,
			at.tm_mday, separator, at.tm_hour, at.tm_min, at.tm_sec);
	if (exact && fraction) {
		g_string_append_printf(text, ".%09d", (int)fraction);
		while (text->str[text->len - 1] == '0')
			g_string_truncate(text, text->len - 1);
	}
	int64_t moments[2];
	if (with_zone || local_moments(at, moments) > 1)
		g_string_append_printf(text, "%c%02ld:%02ld", at.tm_gmtoff < 0 ? '-' : '+',
				       labs(at.tm_gmtoff) / 3600, labs(at.tm_gmtoff) / 60 % 60);
	return g_string_free(text, false);
}

char *time_format(int64_t time)
{
	return format_with(time, ' ', false, false);
}

char *time_format_iso(int64_t time)
{
	return format_with(time, 'T', true, true);
}

static char *part(const GMatchInfo *match, const char *name)
{
	char *text = g_match_info_fetch_named(match, name);
	if (text && !*text)
		g_clear_pointer(&text, g_free);
	return text;
}

/* -1 when it is absent. */
static int number(const GMatchInfo *match, const char *name)
{
	g_autofree char *text = part(match, name);
	return text ? (int)strtol(text, NULL, 10) : -1;
}

static bool take_day(const GMatchInfo *match, int64_t now, WrittenTime *written)
{
	struct tm *fields = &written->fields;
	g_autofree char *word = part(match, "word");
	int year = number(match, "year");
	written->has_day = word || year >= 0;
	if (year < 0) {
		int64_t seconds = now / NS_PER_SECOND;
		if (written->has_zone)
			gmtime_r(&(time_t){ seconds + written->zone }, fields);
		else
			*fields = local_fields(seconds);
		fields->tm_mday += !g_strcmp0(word, "tomorrow") - !g_strcmp0(word, "yesterday");
		return true;
	}
	fields->tm_year = year - 1900;
	fields->tm_mon = number(match, "month") - 1;
	fields->tm_mday = number(match, "day");
	return year >= FIRST_YEAR && year <= LAST_YEAR &&
	       g_date_valid_dmy(fields->tm_mday, fields->tm_mon + 1, year);
}

static bool take_clock(const GMatchInfo *match, WrittenTime *written)
{
	struct tm *fields = &written->fields;
	int hour = number(match, "hour");
	int minute = number(match, "minute");
	int second = number(match, "second");
	written->has_clock = hour >= 0;
	g_autofree char *half = part(match, "half");
	if (half && (hour < 1 || hour > 12))
		return false;
	fields->tm_hour = half ? hour % 12 + (*half == 'p' ? 12 : 0) : MAX(hour, 0);
	fields->tm_min = MAX(minute, 0);
	fields->tm_sec = MAX(second, 0);

	g_autofree char *fraction = part(match, "fraction");
	int64_t scale = NS_PER_SECOND;
	for (const char *digit = fraction; digit && *digit; digit++)
		written->fraction += g_ascii_digit_value(*digit) * (scale /= 10);
	return (!fraction || second >= 0) && minute < 60 && second < 60 &&
	       (hour < 24 || (hour == 24 && !fields->tm_min && !fields->tm_sec));
}

static bool take_zone(const GMatchInfo *match, WrittenTime *written)
{
	g_autofree char *utc = part(match, "utc");
	g_autofree char *sign = part(match, "sign");
	int hours = number(match, "zonehour");
	int minutes = number(match, "zoneminute");
	written->has_zone = utc || sign;
	if (sign)
		written->zone = (*sign == '-' ? -60 : 60) * (hours * 60 + MAX(minutes, 0));
	return hours < 24 && minutes < 60;
}

static bool parse_calendar(const char *text, const char *plain, int64_t now, WrittenTime *written,
			   GError **error)
{
	g_autoptr(GRegex) regex =
		g_regex_new(calendar_pattern, G_REGEX_DUPNAMES | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	if (!*plain || !g_regex_match(regex, plain, 0, &match))
		return refuse_spelling(error, text);
	if (!take_zone(match, written) || !take_day(match, now, written) ||
	    !take_clock(match, written))
		return refuse(error, text, "is no date or time in the calendar (year-month-day)");
	return true;
}

/* Never fails: for a local time that is skipped or repeated, it gives a moment next to it. */
static int64_t nearest_moment(const WrittenTime *written)
{
	struct tm fields = written->fields;
	fields.tm_isdst = -1;
	int64_t seconds = written->has_zone ? timegm(&fields) - written->zone : mktime(&fields);
	return seconds * NS_PER_SECOND + written->fraction;
}

static bool to_moment(const char *text, const WrittenTime *written, int64_t *time, GError **error)
{
	int64_t moments[2];
	int count = written->has_zone ? 0 : local_moments(written->fields, moments);
	if (written->has_clock && !written->has_zone && count == 0)
		return refuse(error, text, "did not happen here: the clocks went forward over it");
	if (written->has_clock && count == 2) {
		g_autofree char *first = time_format(moments[0] * NS_PER_SECOND);
		g_autofree char *second = time_format(moments[1] * NS_PER_SECOND);
		g_autofree char *why = g_strdup_printf(
			"is ambiguous, as the clocks went back: write '%s' or '%s'", first, second);
		return refuse(error, text, why);
	}
	*time = count ? moments[0] * NS_PER_SECOND + written->fraction : nearest_moment(written);
	return true;
}

/* In lower case, with single spaces between its words. */
static char *plain_form(const char *text)
{
	GString *plain = g_string_new(NULL);
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	bool after_space = false;
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar letter = g_utf8_get_char(at);
		if (!g_unichar_isspace(letter)) {
			g_string_append(plain, after_space && plain->len ? " " : "");
			g_string_append_unichar(plain, g_unichar_tolower(letter));
		}
		after_space = g_unichar_isspace(letter);
	}
	return g_string_free(plain, false);
}

/* The text of the duration in "10m ago" or "-10m", or NULL. */
static char *age_in(const char *plain)
{
	if (g_str_has_suffix(plain, " ago"))
		return g_strndup(plain, strlen(plain) - strlen(" ago"));
	if (g_str_has_prefix(plain, "now-"))
		plain += strlen("now");
	return *plain == '-' ? g_strdup(plain + 1) : NULL;
}

typedef enum {
	ON_THE_SAME_DAY,
	LAST_UP_TO,
	SOON_AFTER,
} BareTime;

/* A time without a day gets the day that `rule` chooses, relative to `anchor`. */
static bool parse(const char *text, int64_t now, BareTime rule, int64_t anchor, int64_t *time,
		  GError **error)
{
	g_autofree char *plain = plain_form(text);
	g_autofree char *age = age_in(plain);
	uint64_t ns;
	if (g_str_equal(plain, "now")) {
		*time = now;
		return true;
	}
	if (age || *plain == '@') {
		bool plain_number = strspn(plain + 1, "0123456789.") == strlen(plain + 1);
		if ((!age && !plain_number) || !duration_parse(age ?: plain + 1, &ns, NULL))
			return refuse_spelling(error, text);
		*time = age ? now - (int64_t)ns : (int64_t)ns;
		return true;
	}

	WrittenTime written = { 0 };
	if (!parse_calendar(text, plain, now, &written, error))
		return false;
	if (!written.has_day) {
		written = (WrittenTime){ 0 };
		parse_calendar(text, plain, anchor, &written, NULL);
		if (rule == LAST_UP_TO && nearest_moment(&written) > anchor)
			written.fields.tm_mday--;
		/* 23:50 to 00:10 crosses midnight, but 03:15 to 03:10 is a typing error. */
		if (rule == SOON_AFTER &&
		    nearest_moment(&written) < anchor - DAY_SECONDS / 4 * NS_PER_SECOND)
			written.fields.tm_mday++;
	}
	return to_moment(text, &written, time, error);
}

bool time_parse(const char *text, int64_t now, int64_t *time, GError **error)
{
	return parse(text, now, ON_THE_SAME_DAY, now, time, error);
}

bool time_parse_range(const char *prefix, const char *since, const char *until, int64_t now,
		      int64_t *start, int64_t *end, GError **error)
{
	*start = INT64_MIN;
	*end = INT64_MAX;
	if (since && !parse(since, now, LAST_UP_TO, now, start, error)) {
		g_prefix_error(error, "%ssince: ", prefix);
		return false;
	}
	if (until && !parse(until, now, since ? SOON_AFTER : ON_THE_SAME_DAY, since ? *start : now,
			    end, error)) {
		g_prefix_error(error, "%suntil: ", prefix);
		return false;
	}
	if (*start < *end)
		return true;
	g_autofree char *from = time_format(*start);
	g_autofree char *to = time_format(*end);
	g_set_error(error, STORE_ERROR, STORE_ERROR_SPELLING,
		    "the range is empty: %ssince (%s) is not before %suntil (%s)", prefix, from,
		    prefix, to);
	return false;
}
