/* Perf records as the kernel would write them for fake_source(), appended to a byte array. */
#pragma once

#include "daemon/collect/collector.h"
#include "daemon/collect/records.h"

/* It samples callchains. */
RecordSource fake_source(SourceRole role);
/* With one counter, and room for the waits if `off_cpu`. */
Header fake_header(bool off_cpu);

/* `addresses` are user addresses, the leaf first. */
void fake_sample(GByteArray *records, RecordStamp stamp, const uint64_t *addresses, size_t depth);
void fake_map(GByteArray *records, RecordStamp stamp, const MapRecord *map);
void fake_comm(GByteArray *records, RecordStamp stamp, const char *name, bool exec);
/* `type` is PERF_RECORD_FORK or PERF_RECORD_EXIT, and the stamp is the child's. */
void fake_task(GByteArray *records, RecordStamp stamp, uint32_t type, uint32_t parent);
void fake_switch(GByteArray *records, RecordStamp stamp, uint16_t misc);
void fake_lost(GByteArray *records, RecordStamp stamp, uint64_t count);

/* Feeds all the records, and empties the array. */
void fake_feed(Collector *collector, SourceRole role, GByteArray *records);

/* A queue of records for a Merge. */
typedef struct {
	GByteArray *records;
	size_t position;
} FakeRing;

const struct perf_event_header *fake_ring_peek(void *data);
void fake_ring_consume(void *ring);
