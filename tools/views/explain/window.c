#include "tools/views/explain/window.h"

#include "tools/profile/buckets.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/keys.h"
#include "tools/profile/own_code.h"
#include "tools/profile/waker_shares.h"

#include <math.h>

/* A function accounts for a rise if it has this much of it. */
#define MOST_OF_IT 0.6
/* A function that grew this many times is as new as one that never ran. */
#define AS_GOOD_AS_NEW 10.0
#define CERTAIN_DEVIATIONS 5

typedef struct {
	const char *name;
	CodeRank rank;
	Weight weight;
	double distances;  /* from the leaf, times the weight, summed */
	uint32_t last_row; /* the last row that counted, plus one, so that recursion counts once */
} FunctionSum;

struct Window {
	Profile *profile;
	double seconds;
	GArray *rows;	  /* the indexes of the profile's rows that are in the window */
	GHashTable *sums; /* by name, which it does not own */
	Weight total;
	bool is_of_waits;
};

/* `by_symbol` spares most look-ups by name. */
static FunctionSum *sum_of(Window *window, GPtrArray *by_symbol, const Call *call)
{
	if (call->symbol >= by_symbol->len)
		g_ptr_array_set_size(by_symbol, (int)call->symbol + 1);
	FunctionSum **sum = (FunctionSum **)&by_symbol->pdata[call->symbol];
	if (!*sum)
		*sum = g_hash_table_lookup(window->sums, call->name);
	if (!*sum) {
		*sum = g_new(FunctionSum, 1);
		**sum = (FunctionSum){ call->name, .rank = code_rank(window->profile, call) };
		g_hash_table_insert(window->sums, (char *)call->name, *sum);
	}
	return *sum;
}

static void add_row(Window *window, GPtrArray *by_symbol, uint32_t index)
{
	Profile *profile = window->profile;
	const ProfileRow *row = &profile->rows[index];
	g_array_append_val(window->rows, index);
	weight_add(&window->total, row->weight);
	unsigned distance = 0;
	for (uint32_t node = row->stack; node != NO_INDEX; node = profile->nodes[node].parent) {
		size_t count;
		const Call *calls =
			profile_frame_calls(profile, profile->nodes[node].frame, &count);
		for (; count-- > 0; distance++) {
			FunctionSum *sum = sum_of(window, by_symbol, &calls[count]);
			if (sum->last_row == index + 1)
				continue;
			sum->last_row = index + 1;
			weight_add(&sum->weight, row->weight);
			sum->distances += (double)distance * (double)row->weight.value;
		}
	}
}

Window *window_read(const Inquiry *inquiry, SampleChoice choice, WaitReason wait, GError **error)
{
	Detail detail = { .flags = DETAIL_STACKS | DETAIL_INLINES | DETAIL_EXECUTABLE |
				   (wait ? DETAIL_WAIT | DETAIL_TID : 0) };
	/* A server has no wakers. */
	detail.flags |= wait && query_store_path(inquiry->store) ? DETAIL_WAKER : 0;
	Profile *profile = inquiry_ask(inquiry, choice, detail, error);
	if (!profile)
		return NULL;
	Window *window = g_new(Window, 1);
	*window = (Window){
		profile,
		MAX((double)profile_sampled_time(profile, choice.range) / NS_PER_SECOND, 1),
		g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.sums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
		.is_of_waits = wait != WAIT_NONE,
	};
	g_autoptr(GPtrArray) by_symbol = g_ptr_array_new();
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		if (row->event == 0 && row->wait == wait &&
		    !g_strcmp0(profile->threads[row->thread].service, choice.service))
			add_row(window, by_symbol, i);
	}
	return window;
}

void window_free(Window *window)
{
	g_hash_table_unref(window->sums);
	g_array_unref(window->rows);
	profile_free(window->profile);
	g_free(window);
}

/* The sampling variance of the rate that `weight` gives. */
static double variance_of(const Window *window, Weight weight)
{
	double rate = (double)weight.value / window->seconds;
	return rate * rate / (double)MAX(weight.samples, 1) *
	       MAX(window->profile->precision.samples_per_draw, 1);
}

static FunctionChange change_of(const Window *during, Weight now, const Window *before, Weight then)
{
	FunctionChange change = { .rate = (double)now.value / during->seconds,
				  .usual = (double)then.value / before->seconds,
				  .total = (double)now.value };
	change.is_certain =
		change.rate - change.usual >
		CERTAIN_DEVIATIONS * sqrt(variance_of(during, now) + variance_of(before, then));
	return change;
}

FunctionChange window_total_change(const Window *during, const Window *before)
{
	return change_of(during, during->total, before, before->total);
}

typedef struct {
	FunctionChange change;
	CodeRank rank;
	double distance;
} Candidate;

static double rise_of(const Candidate *candidate)
{
	return candidate->change.rate - candidate->change.usual;
}

static double growth_of(const Candidate *candidate)
{
	FunctionChange change = candidate->change;
	return change.rate / MAX(change.usual, change.rate / AS_GOOD_AS_NEW);
}

static GArray *list_candidates(const Window *during, const Window *before, CodeRank least)
{
	GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
	GHashTableIter each;
	g_hash_table_iter_init(&each, during->sums);
	for (const FunctionSum *now; g_hash_table_iter_next(&each, NULL, (void **)&now);) {
		const FunctionSum *then = g_hash_table_lookup(before->sums, now->name);
		Candidate candidate = {
			change_of(during, now->weight, before, then ? then->weight : (Weight){ 0 }),
			now->rank, now->distances / (double)MAX(now->weight.value, 1)
		};
		candidate.change.function = now->name;
		candidate.change.is_own = now->rank == RANK_PROGRAM || now->rank == RANK_SCRIPT;
		if (now->rank >= least && rise_of(&candidate) > 0)
			g_array_append_val(candidates, candidate);
	}
	return candidates;
}

/* Drops the candidates whose score is below `share` of the best. */
static void keep_best(GArray *candidates, double (*score)(const Candidate *), double share)
{
	Candidate *all = (Candidate *)candidates->data;
	double best = 0;
	for (size_t i = 0; i < candidates->len; i++)
		best = MAX(best, score(&all[i]));
	size_t kept = 0;
	for (size_t i = 0; i < candidates->len; i++)
		if (score(&all[i]) >= share * best)
			all[kept++] = all[i];
	g_array_set_size(candidates, kept);
}

static double rank_of(const Candidate *candidate)
{
	return candidate->rank;
}

static double nearness_of(const Candidate *candidate)
{
	return 1 / (1 + candidate->distance);
}

/*
 * Chooses the function that best explains the rise, among those of rank `least` or higher. Gives
 * `total` if none has a fair part of the total's rise.
 */
static FunctionChange choose(const Window *during, const Window *before, CodeRank least,
			     FunctionChange total)
{
	g_autoptr(GArray) candidates = list_candidates(during, before, least);
	keep_best(candidates, rise_of, MOST_OF_IT);
	keep_best(candidates, rank_of, 1);
	/*
	 * A helper that all waits end in rises too, but by a smaller factor than the caller that is
	 * to blame.
	 */
	keep_best(candidates, growth_of, MOST_OF_IT);
	keep_best(candidates, nearness_of, 1);
	const Candidate *best = (const Candidate *)candidates->data;
	return candidates->len && rise_of(best) >= MOST_OF_IT / 2 * (total.rate - total.usual)
		       ? best->change
		       : total;
}

FunctionChange window_find_rise(const Window *during, const Window *before)
{
	FunctionChange total = window_total_change(during, before);
	/* Every wait ends in the kernel, whose functions say no more than its kind does. */
	FunctionChange any =
		choose(during, before, during->is_of_waits ? RANK_LIBRARY : RANK_KERNEL, total);
	if (any.is_own || !any.function)
		return any;
	/* Two of the program's callers may split a library function's rise, and each lose to it. */
	FunctionChange own = choose(during, before, RANK_PROGRAM, total);
	return own.function && own.rate - own.usual >= MOST_OF_IT / 2 * (any.rate - any.usual)
		       ? own
		       : any;
}

FunctionChange window_find_bulk(const Window *window)
{
	g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal);
	return window_find_rise(window, &(Window){ window->profile, 1, .sums = none });
}

static bool passes_through(Profile *profile, uint32_t node, const char *function)
{
	for (; function && node != NO_INDEX; node = profile->nodes[node].parent) {
		size_t count;
		const Call *calls =
			profile_frame_calls(profile, profile->nodes[node].frame, &count);
		while (count-- > 0)
			if (calls[count].name == function)
				return true;
	}
	return !function;
}

/*
 * The value that the rows with most of the weight have for a key, or else an unknown one. `weights`
 * has one for each row of the profile.
 */
static KeyValue prevailing(Profile *profile, const GArray *rows, const uint64_t *weights, Key key)
{
	uint64_t total = 0;
	for (size_t i = 0; i < rows->len; i++)
		total += weights[g_array_index(rows, uint32_t, i)];
	g_auto(InternTable) sums = intern_table_make(2 * sizeof(KeyValue), sizeof(KeyValue));
	for (size_t i = 0; i < rows->len; i++) {
		uint32_t row = g_array_index(rows, uint32_t, i);
		KeyValue value = key_of_row(profile, key, &profile->rows[row]);
		KeyValue *sum = intern_table_item(&sums, intern_table_add(&sums, &value));
		if ((sum[1].number += weights[row]) > total / 2)
			return value;
	}
	return (KeyValue){ .number = key_is_number(key) ? UNKNOWN_NUMBER : 0 };
}

/* Waiters for one lock hand it to each other, and so would hide who held it first. */
static void drop_handovers(Profile *profile, GArray *rows, const char *function)
{
	for (size_t i = rows->len; function && i-- > 0;) {
		const ProfileRow *row = &profile->rows[g_array_index(rows, uint32_t, i)];
		if (key_of_row(profile, KEY_WAKER_SYMBOL, row).text == function)
			g_array_remove_index_fast(rows, i);
	}
}

Participants window_participants(const Window *window, const char *function)
{
	Profile *profile = window->profile;
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < window->rows->len; i++) {
		uint32_t index = g_array_index(window->rows, uint32_t, i);
		const ProfileRow *row = &profile->rows[index];
		if (!passes_through(profile, row->stack, function))
			continue;
		g_array_append_val(rows, index);
		g_hash_table_add(tids, GUINT_TO_POINTER(profile->threads[row->thread].tid));
	}
	g_autofree uint64_t *shares = waker_shares(profile);
	Participants who = { g_hash_table_size(tids),
			     .program = prevailing(profile, rows, shares, KEY_PROCESS).text };
	drop_handovers(profile, rows, function);
	who.waker = prevailing(profile, rows, shares, KEY_WAKER).text;
	who.waker_symbol = prevailing(profile, rows, shares, KEY_WAKER_SYMBOL).text;
	who.waker_pid = (uint32_t)prevailing(profile, rows, shares, KEY_WAKER_PID).number;
	who.waker_is_other_program =
		who.waker &&
		prevailing(profile, rows, shares, KEY_WAKER_PROCESS).text != who.program;
	return who;
}
