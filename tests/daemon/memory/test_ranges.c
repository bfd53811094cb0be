/* Both kinds of ranges, beside an array with an entry for each page. */
#include "daemon/collect/memory/file_ranges.h"
#include "daemon/collect/memory/held_ranges.h"
#include "tests/unit.h"

enum {
	PAGES = 64,
	ROUNDS = 2000,
	PAGE_WEIGHT = 7,
};

static MapRecord random_range(GRand *random)
{
	int start = g_rand_int_range(random, 0, PAGES);
	return (MapRecord){ .start = start, .end = g_rand_int_range(random, start, PAGES) + 1 };
}

TEST(later_mapping_decides_whether_a_page_is_of_a_file)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GArray) ranges = file_ranges_new();
	bool is_file[PAGES] = { 0 };
	for (int round = 0; round < ROUNDS; round++) {
		MapRecord map = random_range(random);
		bool of_file = g_rand_boolean(random);
		map.file.path = of_file ? "/usr/lib/a.so" : "//anon";
		file_ranges_map(ranges, &map);
		for (uint64_t page = 0; page < PAGES; page++) {
			is_file[page] =
				page >= map.start && page < map.end ? of_file : is_file[page];
			if (file_ranges_hold(ranges, page) != is_file[page])
				ck_abort_msg("page %d in round %d", (int)page, round);
		}
	}
}
END_TEST

typedef struct {
	int64_t weight, samples, parts;
} Held;

static void take_part(void *context, const HeldRange *part, RangeChange change)
{
	Held *held = context;
	held->weight -= (int64_t)part->weight;
	held->samples -= part->counts;
	held->parts += (change == RANGE_SPLIT) - (change == RANGE_GONE);
}

TEST(unmapping_gives_back_each_page_and_each_sample_once)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autoptr(GTree) ranges = held_ranges_new();
	bool is_mapped[PAGES] = { 0 };
	Held held = { 0 };
	for (int round = 0; round < ROUNDS; round++) {
		MapRecord map = random_range(random);
		held_ranges_remove(ranges, map.start, map.end, take_part, &held);
		bool maps = g_rand_boolean(random);
		uint64_t weight = (map.end - map.start) * PAGE_WEIGHT;
		if (maps) {
			held_ranges_add(ranges,
					&(HeldRange){ map.start, map.end, weight, true, NULL });
			held = (Held){ held.weight + (int64_t)weight, held.samples + 1,
				       held.parts + 1 };
		}
		int64_t expected = 0;
		for (uint64_t page = 0; page < PAGES; page++) {
			is_mapped[page] =
				page >= map.start && page < map.end ? maps : is_mapped[page];
			expected += is_mapped[page] ? PAGE_WEIGHT : 0;
		}
		ck_assert(held.weight == expected && held.parts == g_tree_nnodes(ranges));
	}
	held_ranges_remove(ranges, 0, UINT64_MAX, take_part, &held);
	ck_assert(held.weight == 0 && held.samples == 0 && held.parts == 0);
}
END_TEST
