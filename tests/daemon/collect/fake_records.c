#include "tests/daemon/collect/fake_records.h"

#include "daemon/collect/merge.h"

#include <sys/sysmacros.h>

enum {
	FAKE_ID = 7,
	FAKE_PERIOD = 1000000
};

RecordSource fake_source(SourceRole role)
{
	return (RecordSource){ .role = role,
			       .counter = role == SOURCE_SWITCHES,
			       .attr = { .sample_type =
						 MERGED_SAMPLE_FIELDS | PERF_SAMPLE_CALLCHAIN,
					 .sample_period = FAKE_PERIOD,
					 .sample_id_all = 1 } };
}

Header fake_header(bool off_cpu)
{
	static const CounterInfo counters[] = {
		{ .name = "cpu-clock", .unit = "ns", .pmu = "software", .period = FAKE_PERIOD },
		{ .name = "off-cpu", .unit = "ns", .pmu = "software" },
	};
	return (Header){ .resolution = 10000000,
			 .counter_count = 1 + off_cpu,
			 .counters = counters };
}

static void put(GByteArray *records, uint64_t word)
{
	g_byte_array_append(records, (const guint8 *)&word, sizeof word);
}

static void put_pair(GByteArray *records, uint32_t first, uint32_t second)
{
	put(records, first | (uint64_t)second << 32);
}

static void put_text(GByteArray *records, const char *text)
{
	g_byte_array_append(records, (const guint8 *)text, (guint)strlen(text));
	g_byte_array_append(records, (const guint8[8]){ 0 }, 8 - records->len % 8);
}

static guint begin(GByteArray *records, uint32_t type, uint16_t misc)
{
	put_pair(records, type, misc);
	return records->len - 8;
}

static void put_stamp(GByteArray *records, RecordStamp stamp)
{
	put_pair(records, stamp.pid, stamp.tid);
	put(records, stamp.time);
	put(records, stamp.cpu);
}

static void end(GByteArray *records, guint start, RecordStamp stamp)
{
	if (((struct perf_event_header *)&records->data[start])->type != PERF_RECORD_SAMPLE) {
		put_stamp(records, stamp);
		put(records, FAKE_ID);
	}
	((struct perf_event_header *)&records->data[start])->size = records->len - start;
}

void fake_sample(GByteArray *records, RecordStamp stamp, const uint64_t *addresses, size_t depth)
{
	guint start = begin(records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	put(records, FAKE_ID);
	put(records, addresses[0]);
	put_stamp(records, stamp);
	put(records, depth + 1);
	put(records, PERF_CONTEXT_USER);
	g_byte_array_append(records, (const guint8 *)addresses, (guint)(depth * sizeof *addresses));
	end(records, start, stamp);
}

void fake_map(GByteArray *records, RecordStamp stamp, const MapRecord *map)
{
	guint start = begin(records, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
	put_pair(records, stamp.pid, stamp.tid);
	put(records, map->start);
	put(records, map->end - map->start);
	put(records, map->offset);
	put_pair(records, major(map->file.device), minor(map->file.device));
	put(records, map->file.inode);
	put(records, map->file.generation);
	put(records, 0);
	put_text(records, map->file.path);
	end(records, start, stamp);
}

void fake_comm(GByteArray *records, RecordStamp stamp, const char *name, bool exec)
{
	guint start = begin(records, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	put_pair(records, stamp.pid, stamp.tid);
	put_text(records, name);
	end(records, start, stamp);
}

void fake_task(GByteArray *records, RecordStamp stamp, uint32_t type, uint32_t parent)
{
	guint start = begin(records, type, 0);
	put_pair(records, stamp.pid, parent);
	put_pair(records, stamp.tid, parent);
	put(records, stamp.time);
	end(records, start, stamp);
}

void fake_switch(GByteArray *records, RecordStamp stamp, uint16_t misc)
{
	end(records, begin(records, PERF_RECORD_SWITCH, misc), stamp);
}

void fake_lost(GByteArray *records, RecordStamp stamp, uint64_t count)
{
	guint start = begin(records, PERF_RECORD_LOST, 0);
	put(records, FAKE_ID);
	put(records, count);
	end(records, start, stamp);
}

const struct perf_event_header *fake_ring_peek(void *data)
{
	const FakeRing *ring = data;
	return ring->position < ring->records->len ? (void *)&ring->records->data[ring->position]
						   : NULL;
}

void fake_ring_consume(void *ring)
{
	((FakeRing *)ring)->position += fake_ring_peek(ring)->size;
}

void fake_feed(Collector *collector, SourceRole role, GByteArray *records)
{
	RecordSource source = fake_source(role);
	for (FakeRing ring = { records, 0 }; fake_ring_peek(&ring); fake_ring_consume(&ring))
		collector_feed(collector, &source, fake_ring_peek(&ring));
	g_byte_array_set_size(records, 0);
}
