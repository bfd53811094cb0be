#include "tools/profile/waker_shares.h"

#include "tools/profile/intern_table.h"
#include "tools/profile/waiting.h"

/* Where one thread waited, and its row there with the longest wait that has no waker. */
typedef struct {
	uint32_t tid, wait, function;
	uint32_t row; /* plus one, or 0 */
} Start;

static bool has_waker(const Profile *profile, const ProfileRow *row)
{
	return profile->threads[row->thread].waker;
}

static Start *start_of(InternTable *starts, const Profile *profile, const ProfileRow *row)
{
	Start key = { profile->threads[row->thread].tid, row->wait,
		      profile->frames[profile_row_frame(profile, row)].function, 0 };
	return intern_table_item(starts, intern_table_add(starts, &key));
}

uint64_t *waker_shares(const Profile *profile)
{
	const ProfileRow *rows = profile->rows;
	uint64_t *shares = g_new(uint64_t, profile->row_count);
	g_auto(InternTable) starts = intern_table_make(sizeof(Start), offsetof(Start, row));
	for (uint32_t i = 0; i < profile->row_count; i++) {
		shares[i] = rows[i].weight.value;
		if (!rows[i].longest_ms || has_waker(profile, &rows[i]))
			continue;
		Start *start = start_of(&starts, profile, &rows[i]);
		if (!start->row || rows[i].longest_ms > rows[start->row - 1].longest_ms)
			start->row = i + 1;
	}
	for (uint32_t i = 0; i < profile->row_count; i++) {
		uint64_t whole = (uint64_t)rows[i].longest_ms * NS_PER_MS;
		if (whole <= shares[i] || !has_waker(profile, &rows[i]))
			continue;
		uint32_t start = start_of(&starts, profile, &rows[i])->row;
		uint64_t missing = whole - shares[i];
		/* With no stretch of about that length, it is the range that cut the wait short. */
		if (!start-- || 2 * (uint64_t)rows[start].longest_ms * NS_PER_MS < missing)
			continue;
		missing = MIN(missing, shares[start]);
		shares[start] -= missing;
		shares[i] += missing;
	}
	return shares;
}
