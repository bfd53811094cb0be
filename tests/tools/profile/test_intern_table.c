#include "tests/unit.h"
#include "tools/profile/intern_table.h"

typedef struct {
	uint64_t key;
	uint64_t times;
} Item;

TEST(a_table_agrees_with_an_array_as_it_grows)
{
	enum {
		KEYS = 50000
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree uint64_t *times = g_new0(uint64_t, KEYS);
	g_auto(InternTable) table = intern_table_make(sizeof(Item), sizeof(uint64_t));
	uint32_t distinct = 0;
	bool agrees = true;
	for (int i = 0; i < 3 * KEYS; i++) {
		uint64_t key = g_rand_int_range(random, 0, KEYS);
		distinct += !times[key];
		Item *item = intern_table_item(&table, intern_table_add(&table, &key));
		agrees = agrees && item->key == key && item->times++ == times[key]++;
	}
	ck_assert(agrees);
	ck_assert_uint_eq(table.count, distinct);
}
END_TEST
