#include "tools/query/clickhouse/overview.h"

#include "libsample/units/times.h"
#include "tools/profile/builder.h"
#include "tools/profile/counters.h"
#include "tools/profile/coverage_notes.h"
#include "tools/profile/waiting.h"
#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/schema.h"

#include <inttypes.h>

/* What one host sent with one set of counters. */
typedef struct {
	Header header;
	CounterInfo counters[HEADER_MAX_COUNTERS];
	int64_t start, end;
	uint64_t samples, lost, throttled;
} HostFiles;

static void take_counter_labels(Cursor *cursor, GStringChunk *strings, HostFiles *files)
{
	for (size_t count = take_length(cursor); count > 0; count--) {
		char *label = (char *)take_text(cursor, strings);
		char *unit = label ? strchr(label, '=') : NULL;
		char *name = unit ? strchr(++unit, '=') : NULL;
		if (!name || files->header.counter_count == HEADER_MAX_COUNTERS)
			continue;
		*name++ = '\0';
		files->counters[files->header.counter_count++] =
			(CounterInfo){ name, unit, .flags = COUNTS_ON_REQUEST };
	}
}

static void take_host_files(Cursor *cursor, GStringChunk *strings, HostFiles *files)
{
	files->header =
		(Header){ .host = take_text(cursor, strings) ?: "", .counters = files->counters };
	size_t count = take_length(cursor);
	if (count > HEADER_MAX_COUNTERS)
		cursor_fail(cursor);
	files->header.counter_count = count = cursor->failed ? 0 : count;
	for (size_t i = 0; i < count; i++)
		files->counters[i] = (CounterInfo){ .name = take_text(cursor, strings) ?: "" };
	if (take_length(cursor) != count)
		cursor_fail(cursor);
	for (size_t i = 0; i < count; i++)
		files->counters[i].unit = take_text(cursor, strings) ?: "";
	take_counter_labels(cursor, strings, files);
	files->start = cursor_u32(cursor) * NS_PER_SECOND;
	files->end = cursor_u32(cursor) * NS_PER_SECOND;
	files->samples = cursor_u64(cursor);
	files->lost = cursor_u64(cursor);
	files->throttled = cursor_u64(cursor);
}

static SentEvent *sent_event(Overview *overview, Profile *profile, const char *name)
{
	SentEvent added = { profile_intern(profile, name), NO_INDEX, NO_INDEX };
	size_t i = 0;
	while (i < overview->events->len &&
	       g_array_index(overview->events, SentEvent, i).name != added.name)
		i++;
	if (i == overview->events->len)
		g_array_append_val(overview->events, added);
	return &g_array_index(overview->events, SentEvent, i);
}

/* `typed` is an event as the user named it, or NULL for all. */
static void add_events(Overview *overview, Profile *profile, const Header *header,
		       const char *typed)
{
	for (uint32_t i = 0; i < header->counter_count; i++) {
		if (!counter_is_of_event(header, i, typed))
			continue;
		SentEvent *event = sent_event(overview, profile, header->counters[i].name);
		if (typed && g_ascii_strcasecmp(typed, WALL_EVENT) == 0)
			event->wall = profile_add_wall_event(profile);
		else
			event->own = profile_add_counter_event(profile, &header->counters[i]);
	}
}

static void add_host_files(Overview *overview, Profile *profile, const Selection *selection,
			   const HostFiles *files)
{
	char *host = (char *)profile_intern(profile, files->header.host);
	if (!g_hash_table_contains(overview->hosts, host))
		g_hash_table_insert(overview->hosts, host,
				    GUINT_TO_POINTER(g_hash_table_size(overview->hosts)));
	for (size_t i = 0; i < files->header.counter_count; i++)
		overview->has_on_request |= files->counters[i].flags & COUNTS_ON_REQUEST;
	char **typed = selection->events;
	if (!typed)
		add_events(overview, profile, &files->header, NULL);
	for (; typed && *typed; typed++)
		add_events(overview, profile, &files->header, *typed);

	TimeRange range = scope_seconds(selection);
	if (files->end) {
		int64_t start = MAX(files->start, range.start * NS_PER_SECOND);
		profile->start = profile->end ? MIN(profile->start, start) : start;
		profile->end = MAX(profile->end, MIN(files->end, range.end * NS_PER_SECOND));
	}
	overview->totals.samples += files->samples;
	overview->totals.lost += files->lost;
	overview->totals.throttled += files->throttled;
}

/*
 * Losses are known only for whole files, so they are compared with all samples of those files,
 * selected or not.
 */
static void remark_on_losses(const Overview *overview, Profile *profile)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	coverage_describe(&overview->totals, notes);
	for (size_t i = 0; i < notes->len; i++)
		profile_add_remark(profile, "On the hosts: %s", (const char *)notes->pdata[i]);
}

static bool fail_for_hosts(ClickHouse *server, GError **error)
{
	g_autoptr(GBytes) reply = clickhouse_select(
		server, "SELECT uniqExact(host), min(since), max(until) FROM files", NULL, 0,
		error);
	if (!reply)
		return false;
	Cursor cursor = rows_cursor(reply);
	uint64_t hosts = cursor_u64(&cursor);
	g_autofree char *start = time_format(cursor_u32(&cursor) * NS_PER_SECOND);
	g_autofree char *end = time_format(cursor_u32(&cursor) * NS_PER_SECOND);
	if (hosts)
		g_set_error(error, FLEET_ERROR, FLEET_ERROR_FAILED,
			    "no samples are of those hosts, labels and times\n"
			    "The server holds %" PRIu64 " host%s, from %s to %s.",
			    hosts, hosts == 1 ? "" : "s", start, end);
	else
		g_set_error(error, FLEET_ERROR, FLEET_ERROR_FAILED, "nothing has been pushed yet");
	return false;
}

static bool is_sent(const Overview *overview, const char *typed)
{
	for (size_t i = 0; i < overview->events->len; i++) {
		CounterInfo counter = {
			.name = g_array_index(overview->events, SentEvent, i).name
		};
		if (counter_is_of_event(&(Header){ .counter_count = 1, .counters = &counter }, 0,
					typed))
			return true;
	}
	return false;
}

static bool check_events(const Overview *overview, const Selection *selection, GError **error)
{
	const char *missing = overview->events->len ? NULL : "at all";
	for (char **typed = selection->events; typed && *typed; typed++)
		missing = is_sent(overview, *typed) ? missing : *typed;
	if (missing)
		g_set_error(
			error, QUERY_ERROR, QUERY_ERROR_EVENT,
			"those hosts sent no event %s\nLeave out --event to see all that they sent.",
			missing);
	return !missing;
}

bool overview_fetch(ClickHouse *server, const Selection *selection, Profile *profile,
		    Overview *overview, GError **error)
{
	*overview = (Overview){ .hosts = g_hash_table_new(NULL, NULL),
				.events = g_array_new(FALSE, FALSE, sizeof(SentEvent)) };
	TimeRange range = scope_seconds(selection);
	g_autoptr(GString) sql = g_string_new(NULL);
	g_string_printf(
		sql,
		"SELECT host, events, units, counters, min(file_since), max(file_until), sum(file_samples), "
		"sum(file_lost), sum(file_throttled) FROM (SELECT host, events, units, "
		"arrayFilter(label -> label LIKE '" COUNTER_LABEL "%%', labels) AS counters, "
		"min(since) AS file_since, max(until) AS file_until, max(samples) AS file_samples, "
		"max(lost) AS file_lost, max(throttled) AS file_throttled "
		"FROM files FINAL WHERE toUInt32(since) < %" PRId64
		" AND toUInt32(until) >= %" PRId64,
		range.end, range.start + (range.start > 0));
	scope_append_labels(selection, sql);
	g_string_append(sql, " GROUP BY host, run, sequence, events, units, counters) "
			     "GROUP BY host, events, units, counters ORDER BY host, events");
	g_autoptr(GBytes) reply = clickhouse_select(server, sql->str, NULL, 0, error);
	if (!reply)
		return false;

	g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
	g_autofree HostFiles *files = g_new(HostFiles, 1);
	Cursor cursor = rows_cursor(reply);
	while (cursor_left(&cursor)) {
		take_host_files(&cursor, strings, files);
		if (selection_passes(selection, TEXT_HOST, files->header.host))
			add_host_files(overview, profile, selection, files);
	}
	if (!clickhouse_check_reply(&cursor, error))
		return false;
	if (!g_hash_table_size(overview->hosts))
		return fail_for_hosts(server, error);
	remark_on_losses(overview, profile);
	return check_events(overview, selection, error);
}

void overview_clear(Overview *overview)
{
	g_clear_pointer(&overview->hosts, g_hash_table_unref);
	g_clear_pointer(&overview->events, g_array_unref);
}
