#include "libsample/image/range_index.h"
#include "tests/unit.h"

TEST(sorting_orders_any_starts_and_keeps_the_order_of_equals)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (unsigned shift = 0; shift < 64; shift += 9) {
		RangeIndex index = { 0 };
		for (uint32_t i = 0; i < 500; i++) {
			uint64_t start = (uint64_t)g_rand_int_range(random, 0, 300) << shift;
			range_index_add(&index, (Range){ start, 1, 0, i });
		}
		range_index_sort(&index);
		for (const Range *range = index.ranges + 1; range < index.ranges + 500; range++) {
			ck_assert(range[-1].start < range->start ||
				  (range[-1].start == range->start &&
				   range[-1].value < range->value));
			ck_assert(range_index_find(&index, range->start)->start == range->start);
		}
		range_index_clear(&index);
	}
}
END_TEST
