#include "tests/unit.h"
#include "tools/formats/import/perf_order.h"

typedef struct {
	PerfRecord header;
	uint64_t time, sequence;
} Stamped;

typedef struct {
	PerfOrder *order;
	uint64_t added, taken;
	Stamped last;
} Rig;

static void add(Rig *rig, uint64_t time)
{
	Stamped *record = g_new(Stamped, 1);
	*record = (Stamped){ { .size = sizeof *record }, time, rig->added++ };
	perf_order_add(rig->order, &record->header, time);
}

static void take_in_order(Rig *rig)
{
	for (Stamped *record; (record = (Stamped *)perf_order_take(rig->order)); g_free(record)) {
		ck_assert_uint_ge(record->time, rig->last.time);
		if (record->time == rig->last.time && rig->taken)
			ck_assert_uint_gt(record->sequence, rig->last.sequence);
		rig->last = *record;
		rig->taken++;
	}
}

TEST(rounds_of_overlapping_rings_come_out_in_order_and_early)
{
	enum {
		RINGS = 4,
		ROUNDS = 200,
		ROUND_LENGTH = 100
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(PerfOrder) order = perf_order_new(1 << 20);
	Rig rig = { .order = order };
	uint64_t clocks[RINGS] = { 0 };
	for (uint64_t round = 1; round <= ROUNDS; round++) {
		/* A ring that is read later in the round holds later records. */
		for (size_t ring = 0; ring < RINGS; ring++)
			for (; clocks[ring] < round * ROUND_LENGTH + 20 * ring;
			     clocks[ring] += g_rand_int_range(random, 0, 8))
				add(&rig, clocks[ring]);
		uint64_t before = rig.taken;
		perf_order_end_round(order);
		take_in_order(&rig);
		ck_assert(round == 1 || rig.taken > before);
	}
	perf_order_end_input(order);
	take_in_order(&rig);
	ck_assert_uint_eq(rig.taken, rig.added);
}
END_TEST

TEST(without_marks_no_more_than_the_limit_waits)
{
	enum {
		LIMIT = 4096
	};
	g_autoptr(PerfOrder) order = perf_order_new(LIMIT);
	Rig rig = { .order = order };
	for (uint64_t time = 2; time < 10000; time++) {
		add(&rig, time ^ 1);
		take_in_order(&rig);
		ck_assert_uint_le((rig.added - rig.taken) * sizeof(Stamped), LIMIT);
	}
}
END_TEST
