#include "daemon/collect/merge.h"
#include "tests/daemon/collect/fake_records.h"
#include "tests/unit.h"

enum {
	RINGS = 9,
	RECORDS = 3000
};

static void expect_next(void *next_time, const void *tag, uint64_t id,
			const struct perf_event_header *record)
{
	RecordSource source = fake_source(SOURCE_SAMPLES);
	SideRecord side;
	const uint64_t *words = (const uint64_t *)record;
	uint64_t time = words[4];
	if (record->type != PERF_RECORD_SAMPLE) {
		ck_assert(side_record_decode(&source.attr, record, &side));
		time = side.stamp.time;
	}
	ck_assert_ptr_eq(fake_ring_peek((void *)tag), record);
	ck_assert_uint_eq(id, 7);
	ck_assert_uint_eq(time, (*(uint64_t *)next_time)++);
}

TEST(records_of_all_rings_come_in_order_and_only_when_due)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	Merge *merge = merge_new(&(QueueKind){ fake_ring_peek, fake_ring_consume });
	FakeRing rings[RINGS];
	for (size_t i = 0; i < RINGS; i++) {
		rings[i] = (FakeRing){ g_byte_array_new(), 0 };
		merge_add(merge, &rings[i], &rings[i]);
	}
	for (uint64_t time = 0; time < RECORDS; time++) {
		GByteArray *records = rings[g_rand_int_range(random, 1, RINGS)].records;
		if (g_rand_boolean(random))
			fake_sample(records, (RecordStamp){ .time = time }, &time, 1);
		else
			fake_comm(records, (RecordStamp){ .time = time }, "a name", false);
	}
	for (uint64_t next = 0; next < RECORDS;) {
		uint64_t due = next + g_rand_int_range(random, 0, 40);
		merge_drain(merge, due, expect_next, &next);
		ck_assert_uint_eq(next, MIN(due, RECORDS));
	}
	merge_free(merge);
	for (size_t i = 0; i < RINGS; i++)
		g_byte_array_unref(rings[i].records);
}
END_TEST
