#include "tools/query/clickhouse/draws.h"

#include "tools/query/clickhouse/row_binary.h"

#include <inttypes.h>

enum {
	/* This many draws give a margin of 0.45 percentage points. */
	DRAW_COUNT = 48000
};

/* Hands out a total in proportion to parts whose sum is known, with nothing lost to rounding. */
typedef struct {
	uint64_t total, given;
	double parts, parts_served;
} Share;

typedef struct {
	uint64_t threshold;
	Share samples, value; /* of the sums below the threshold */
} EventDraws;

struct Draws {
	const char *event_key;
	uint64_t sample_count;
	size_t event_count;
	EventDraws events[];
};

Draws *draws_new(ClickHouse *server, const Conditions *conditions, const char *event_key,
		 size_t event_count, GError **error)
{
	g_autofree char *sql = g_strdup_printf(
		"SELECT %s, sum(samples), sum(value) FROM samples FINAL PREWHERE %s WHERE 1%s "
		"GROUP BY event",
		event_key, conditions->sql->str, conditions->late->str);
	g_autoptr(GBytes) reply = conditions_select(server, conditions, sql, error);
	if (!reply)
		return NULL;
	g_autoptr(Draws) draws = g_malloc0(sizeof(Draws) + event_count * sizeof(EventDraws));
	draws->event_key = event_key;
	draws->event_count = event_count;
	Cursor cursor = rows_cursor(reply);
	while (cursor_left(&cursor)) {
		size_t index = cursor_unsigned(&cursor, 2);
		EventDraws *event = &draws->events[MIN(index, event_count - 1)];
		event->samples.total = cursor_u64(&cursor);
		event->value.total = cursor_u64(&cursor);
		event->threshold =
			event->samples.total > DRAW_COUNT ? event->value.total / DRAW_COUNT : 0;
		draws->sample_count += event->samples.total;
	}
	return clickhouse_check_reply(&cursor, error) ? g_steal_pointer(&draws) : NULL;
}

void draws_free(Draws *draws)
{
	g_free(draws);
}

uint64_t draws_sample_count(const Draws *draws)
{
	return draws->sample_count;
}

void draws_append_having(const Draws *draws, const char *keys, GString *sql)
{
	g_string_append_printf(sql, " HAVING greatest(sum(value), 1) > cityHash64(%s) %% [", keys);
	for (size_t i = 0; i < draws->event_count; i++)
		g_string_append_printf(sql, "%stoUInt64(%" PRIu64 ")", i ? ", " : "",
				       MAX(draws->events[i].threshold, 1));
	g_string_append_printf(sql, "][%s + 1]", draws->event_key);
}

/* The value that the HAVING clause based a sum's chance on. */
static uint64_t size_of(Weight weight)
{
	return MAX(weight.value, 1);
}

void draws_count(Draws *draws, uint32_t index, Weight weight)
{
	EventDraws *event = &draws->events[index];
	if (size_of(weight) < event->threshold) {
		event->samples.parts += (double)weight.samples / (double)size_of(weight);
		event->value.parts++;
	} else {
		event->samples.total -= MIN(weight.samples, event->samples.total);
		event->value.total -= MIN(weight.value, event->value.total);
	}
}

static uint64_t share_take(Share *share, double part)
{
	uint64_t before = share->given;
	share->parts_served += part;
	share->given = share->total;
	if (share->parts_served < share->parts)
		share->given = (long double)share->total * share->parts_served / share->parts;
	return share->given - before;
}

bool draws_scale(Draws *draws, uint32_t index, Weight *weight)
{
	EventDraws *event = &draws->events[index];
	if (size_of(*weight) >= event->threshold)
		return false;
	double samples = (double)weight->samples / (double)size_of(*weight);
	*weight = (Weight){ share_take(&event->samples, samples), share_take(&event->value, 1) };
	return true;
}
