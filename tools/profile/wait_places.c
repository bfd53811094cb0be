#include "tools/profile/wait_places.h"

#include "tools/cli/amount.h"
#include "tools/profile/frame_function.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/waiting.h"
#include "tools/profile/waker_shares.h"

/*
 * The percentages of a place's time that a waker needs to be named, and to be named as the only
 * one.
 */
#define NOTABLE_WAKER 20.0
#define SOLE_WAKER 80.0

const Keys wait_place_keys = { PLACE_KEY_COUNT,
			       { KEY_WAIT, KEY_IMAGE, KEY_SYMBOL, KEY_DEFINITION } };

typedef struct {
	uint64_t place;
	const char *waker, *symbol;
	uint64_t value;
} WakerSum;

typedef struct {
	InternTable places, wakers;
	InternTable threads; /* of a place and a tid */
} Sums;

static void sums_clear(Sums *sums)
{
	intern_table_clear(&sums->places);
	intern_table_clear(&sums->wakers);
	intern_table_clear(&sums->threads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sums, sums_clear)

static uint32_t place_of(Sums *sums, Profile *profile, const ProfileRow *row)
{
	WaitPlace key = { .wait = row->wait, .idle = row->idle };
	for (size_t i = 0; i < PLACE_KEY_COUNT; i++)
		key.values[i] = key_of_row(profile, wait_place_keys.keys[i], row);
	if (g_str_equal(key.values[PLACE_SYMBOL].text, UNKNOWN_NAME))
		key.stackless = profile->threads[row->thread].comm;
	return intern_table_add(&sums->places, &key);
}

static void add_row(Sums *sums, Profile *profile, const ProfileRow *row, uint64_t waker_share)
{
	uint32_t index = place_of(sums, profile, row);
	WaitPlace *place = intern_table_item(&sums->places, index);
	weight_add(&place->weight, row->weight);
	place->longest_ms = MAX(place->longest_ms, row->longest_ms);

	uint32_t known = sums->threads.count, tid = profile->threads[row->thread].tid;
	if (intern_table_add(&sums->threads, (uint32_t[]){ index, tid }) == known &&
	    !place->thread_count++)
		place->thread = row->thread;

	WakerSum key = { index, key_of_row(profile, KEY_WAKER, row).text,
			 key_of_row(profile, KEY_WAKER_SYMBOL, row).text, 0 };
	if (!key.waker)
		return;
	WakerSum *sum = intern_table_item(&sums->wakers, intern_table_add(&sums->wakers, &key));
	sum->value += waker_share;
}

/*
 * Whether the waker was in the function that waits, and so only passed a lock on to the next in
 * line.
 */
static bool hands_over(Sums *sums, const WakerSum *sum)
{
	const WaitPlace *place = intern_table_item(&sums->places, sum->place);
	return place->wait != WAIT_RUN_QUEUE && sum->symbol == place->values[PLACE_SYMBOL].text;
}

static void name_waker(WaitPlace *place, const WakerSum *sum, uint64_t value)
{
	if (value <= place->waker_value)
		return;
	place->waker = sum->waker;
	place->waker_symbol = sum->symbol;
	place->waker_value = value;
}

static void choose_wakers(Sums *sums)
{
	if (!sums->wakers.count)
		return;
	const WakerSum *all = sums->wakers.items, *end = all + sums->wakers.count;
	g_autofree uint64_t *handed_over = g_new0(uint64_t, sums->places.count);
	for (const WakerSum *sum = all; sum < end; sum++)
		handed_over[sum->place] += hands_over(sums, sum) ? sum->value : 0;
	for (const WakerSum *sum = all; sum < end; sum++) {
		WaitPlace *place = intern_table_item(&sums->places, sum->place);
		/*
		 * A lock's first holder wakes one of the waiting threads, so it ends about one
		 * thread's share of the time.
		 */
		bool began_it = !hands_over(sums, sum) &&
				2 * sum->value >= place->weight.value / place->thread_count;
		name_waker(place, sum, sum->value + (began_it ? handed_over[sum->place] : 0));
	}
}

static int largest_first(const void *left, const void *right)
{
	const WaitPlace *a = left, *b = right;
	if (a->weight.value != b->weight.value)
		return a->weight.value > b->weight.value ? -1 : 1;
	return keys_compare(&wait_place_keys, a->values, b->values);
}

GArray *wait_places_find(Profile *profile)
{
	g_auto(Sums) sums = { intern_table_make(sizeof(WaitPlace), offsetof(WaitPlace, weight)),
			      intern_table_make(sizeof(WakerSum), offsetof(WakerSum, value)),
			      intern_table_make(2 * sizeof(uint32_t), 2 * sizeof(uint32_t)) };
	uint32_t event = profile_off_cpu_event(profile);
	g_autofree uint64_t *shares = waker_shares(profile);
	for (uint32_t i = 0; i < profile->row_count; i++)
		if (profile->rows[i].event == event && profile->rows[i].weight.value)
			add_row(&sums, profile, &profile->rows[i], shares[i]);
	choose_wakers(&sums);
	GArray *places = g_array_new(FALSE, FALSE, sizeof(WaitPlace));
	g_array_append_vals(places, sums.places.items, sums.places.count);
	g_array_sort(places, largest_first);
	return places;
}

char *wait_place_waker(const WaitPlace *place)
{
	if (percent_of(place->waker_value, place->weight.value) < NOTABLE_WAKER)
		return NULL;
	return place->waker_symbol ? g_strdup_printf("%s in %s", place->waker, place->waker_symbol)
				   : g_strdup(place->waker);
}

static void append_place(GString *text, const WaitPlace *place)
{
	static const char *const objects[WAIT_REASON_COUNT] = {
		[WAIT_DISK] = " for the disk",
		[WAIT_CHILD] = " for a child",
		[WAIT_RUN_QUEUE] = " for a CPU",
		[WAIT_THROTTLED] = " under a cgroup's CPU limit",
	};
	const char *symbol = place->values[PLACE_SYMBOL].text;
	const char *definition = place->values[PLACE_DEFINITION].text;
	g_autofree char *name = definition ? defined_name(symbol, definition, 0) : g_strdup(symbol);
	g_string_append(text, place->wait < WAIT_REASON_COUNT ? objects[place->wait] ?: "" : "");
	if (!g_str_equal(symbol, UNKNOWN_NAME))
		g_string_append_printf(text, " in %s", name);
}

char *wait_place_sentence(const WaitPlace *place)
{
	GString *text = g_string_new(NULL);
	g_string_printf(text, "%s thread%s%s%s %s %s", amount_count(place->thread_count).text,
			place->thread_count == 1 ? "" : "s", place->stackless ? " named " : "",
			place->stackless ?: "", place->wait == WAIT_SLEEP ? "slept" : "waited",
			amount_time((double)place->weight.value).text);
	append_place(text, place);
	g_autofree char *waker = wait_place_waker(place);
	double share = percent_of(place->waker_value, place->weight.value);
	if (waker)
		g_string_append_printf(
			text, place->wait == WAIT_RUN_QUEUE ? ", while %s ran" : ", released by %s",
			waker);
	if (waker && share < SOLE_WAKER)
		g_string_append_printf(text, " (%.0f%% of that time)", share);
	return g_string_free(text, FALSE);
}
