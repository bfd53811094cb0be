/* What bounds the log and the vital signs loses detail, but no count. */
#include "libsample/store/encode/vital_table.h"
#include "libsample/store/format/header_chunk.h"
#include "libsample/store/logbook.h"
#include "libsample/store/reader.h"
#include "tests/unit.h"

static TimeRange seconds(int64_t start, int64_t end)
{
	return (TimeRange){ (1000 + start) * NS_PER_SECOND, (1000 + end) * NS_PER_SECOND };
}

TEST(full_logbook_keeps_counts_without_names)
{
	g_autoptr(Logbook) book = logbook_new(10);
	for (uint32_t i = 0; i < 1000; i++) {
		g_autofree char *comm = g_strdup_printf("job%u", i);
		logbook_add(book, &(LogEntry){ LOG_KILLED, seconds(i, i + 1), 1,
					       .subject = { i + 1, .comm = comm } });
	}
	const GPtrArray *entries = logbook_entries(book);
	ck_assert_uint_eq(entries->len, 11);
	const LogEntry *rest = entries->pdata[10];
	ck_assert(rest->count == 990 && !rest->subject.comm && !rest->subject.pid);
}

TEST(container_that_keeps_crashing_folds_across_its_cgroups)
{
	g_autoptr(Logbook) book = logbook_new(10);
	for (int i = 0; i < 5; i++) {
		g_autofree char *cgroup = g_strdup_printf("/pod/%d", i);
		logbook_add(book, &(LogEntry){ LOG_CRASH, seconds(300L * i, 300L * i + 1), 1,
					       .subject = { 7, "cart", cgroup, "shop/cart" } });
	}
	ck_assert_uint_eq(logbook_entries(book)->len, 1);
}

static Packer start_file(void)
{
	Packer packer = packer_start(0, 1);
	header_chunk_put(&packer, &(Header){ .resolution = NS_PER_SECOND });
	return packer;
}

static Reader *read_back(Packer *packer)
{
	packer_put_end(packer);
	g_autoptr(GBytes) bytes = g_bytes_new(packer->bytes->str, packer->bytes->len);
	Reader *reader = reader_open_bytes(bytes, "file", NULL);
	ck_assert(reader && reader_load(reader, ALL_TIME, READ_VITALS, NULL));
	return reader;
}

TEST(coarser_readings_keep_sums_and_the_mean_of_memory)
{
	VitalTable *table = vital_table_new();
	for (int i = 0; i < 2000; i++)
		vital_table_add(table, &(VitalReading){ seconds(i / 2, i / 2 + 1),
							i % 2 ? "/a" : "/b",
							.known = 3,
							{ (i % 4 < 2 ? 1 : 3) << 20, 4096 } });
	vital_table_coarsen(table, 50);
	g_auto(Packer) packer = start_file();
	vital_table_put(table, &packer);
	vital_table_free(table);

	g_autoptr(Reader) reader = read_back(&packer);
	const GArray *readings = reader_vitals(reader);
	ck_assert(readings->len > 25 && readings->len <= 50);
	uint64_t bytes_read = 0;
	for (size_t i = 0; i < readings->len; i++) {
		const VitalReading *reading = &g_array_index(readings, VitalReading, i);
		ck_assert_uint_eq(reading->values[VITAL_MEMORY], 2 << 20);
		bytes_read += reading->values[VITAL_READ];
	}
	ck_assert_uint_eq(bytes_read, 2000UL * 4096);
}

TEST(readings_whose_cgroup_was_lost_to_damage_go_to_no_other)
{
	VitalTable *table = vital_table_new();
	g_auto(Packer) packer = start_file();
	vital_table_add(table, &(VitalReading){ seconds(0, 1), .cgroup = "/lost" });
	vital_table_put(table, &packer);
	packer.bytes->str[packer.bytes->len - 1] ^= 1;
	vital_table_add(table, &(VitalReading){ seconds(1, 2), .cgroup = "/lost" });
	vital_table_add(table, &(VitalReading){ seconds(1, 2), .cgroup = "/kept" });
	vital_table_put(table, &packer);
	vital_table_free(table);

	g_autoptr(Reader) reader = read_back(&packer);
	const GArray *readings = reader_vitals(reader);
	ck_assert_uint_eq(readings->len, 1);
	ck_assert_str_eq(g_array_index(readings, VitalReading, 0).cgroup, "/kept");
	ck_assert_ptr_nonnull(reader_damage(reader));
}
