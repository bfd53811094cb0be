#include "libevents/sample.h"

#include "libevents/internal/attr.h"
#include "libevents/internal/ring_state.h"
#include "libevents/internal/sized.h"

/* Reading past the end gives zeros, and is remembered. */
typedef struct {
	const uint8_t *at;
	size_t left;
	uint64_t present; /* the attr's sample_type */
	bool overrun;
} Fields;

static const void *take_array(Fields *fields, uint64_t count, size_t each)
{
	size_t size;
	if (__builtin_mul_overflow(count, each, &size) || size > fields->left || size % 4) {
		fields->overrun = true;
		fields->left = 0;
		return NULL;
	}
	const void *start = fields->at;
	fields->at += size;
	fields->left -= size;
	return start;
}

static uint64_t take_number(Fields *fields, size_t size)
{
	uint64_t number = 0;
	const void *bytes = take_array(fields, 1, size);
	if (bytes)
		memcpy(&number, bytes, size);
	return number;
}

static uint64_t take_field(Fields *fields, uint64_t field)
{
	return fields->present & field ? take_number(fields, 8) : 0;
}

static void skip_reading(Fields *fields, uint64_t format)
{
	int times = __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	int each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
	uint64_t counters = format & PERF_FORMAT_GROUP ? take_number(fields, 8) : 1;
	take_array(fields, times, 8);
	take_array(fields, counters, each * 8);
}

static void skip_branches(Fields *fields, uint64_t branch_type)
{
	uint64_t count = take_number(fields, 8);
	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		take_number(fields, 8);
	take_array(fields, count, sizeof(struct perf_branch_entry));
}

static void take_user_state(Fields *fields, uint64_t registers, TallySample *sample)
{
	sample->registers_abi = take_field(fields, PERF_SAMPLE_REGS_USER);
	if (sample->registers_abi)
		sample->registers = take_array(fields, __builtin_popcountll(registers), 8);
	uint64_t reserved = take_field(fields, PERF_SAMPLE_STACK_USER);
	if (reserved) {
		sample->stack = take_array(fields, reserved, 1);
		sample->stack_size = take_number(fields, 8);
		fields->overrun |= sample->stack_size > reserved;
	}
}

bool tally_sample_decode(const struct perf_event_attr *attr, const struct perf_event_header *record,
			 TallySample *decoded)
{
	if (record->type != PERF_RECORD_SAMPLE || record->size < sizeof *record)
		return false;
	Fields fields = { .at = (const uint8_t *)(record + 1),
			  .left = record->size - sizeof *record,
			  .present = attr->sample_type };
	TallySample sample = { .misc = record->misc };
	sample.id = take_field(&fields, PERF_SAMPLE_IDENTIFIER);
	sample.ip = take_field(&fields, PERF_SAMPLE_IP);
	uint64_t task = take_field(&fields, PERF_SAMPLE_TID);
	sample.pid = (uint32_t)task;
	sample.tid = task >> 32;
	sample.time = take_field(&fields, PERF_SAMPLE_TIME);
	sample.address = take_field(&fields, PERF_SAMPLE_ADDR);
	if (fields.present & PERF_SAMPLE_ID)
		sample.id = take_number(&fields, 8);
	sample.stream_id = take_field(&fields, PERF_SAMPLE_STREAM_ID);
	sample.cpu = (uint32_t)take_field(&fields, PERF_SAMPLE_CPU);
	sample.period = take_field(&fields, PERF_SAMPLE_PERIOD);
	if (fields.present & PERF_SAMPLE_READ)
		skip_reading(&fields, attr->read_format);
	if (fields.present & PERF_SAMPLE_CALLCHAIN) {
		sample.callchain_length = take_number(&fields, 8);
		sample.callchain = take_array(&fields, sample.callchain_length, 8);
	}
	if (fields.present & PERF_SAMPLE_RAW) {
		sample.raw_size = take_number(&fields, 4);
		sample.raw = take_array(&fields, sample.raw_size, 1);
		fields.overrun |= sample.raw_size % 8 != 4;
	}
	if (fields.present & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&fields, attr->branch_sample_type);
	take_user_state(&fields, attr->sample_regs_user, &sample);
	sample.weight = take_field(&fields, PERF_SAMPLE_WEIGHT_TYPE);
	sample.data_source = take_field(&fields, PERF_SAMPLE_DATA_SRC);
	take_field(&fields, PERF_SAMPLE_TRANSACTION);
	if (take_field(&fields, PERF_SAMPLE_REGS_INTR))
		take_array(&fields, __builtin_popcountll(attr->sample_regs_intr), 8);
	take_field(&fields, PERF_SAMPLE_PHYS_ADDR);
	sample.cgroup = take_field(&fields, PERF_SAMPLE_CGROUP);
	sample.page_size = take_field(&fields, PERF_SAMPLE_DATA_PAGE_SIZE);
	if (fields.overrun)
		return false;
	sized_write(decoded, &sample, sizeof sample);
	return true;
}

bool tally_ring_next_sample(TallyRing *ring, TallySample *sample)
{
	for (;;) {
		tally_ring_consume(ring);
		const struct perf_event_header *record = tally_ring_peek(ring);
		if (!record)
			return false;
		if (tally_sample_decode(ring->layout, record, sample))
			return true;
	}
}
