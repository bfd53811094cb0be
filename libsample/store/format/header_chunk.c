#include "libsample/store/format/header_chunk.h"

#define MAX_RESOLUTION (86400 * NS_PER_SECOND)

enum {
	MAX_LABEL_LENGTH = 1024
};

static void put_counter(Columns *out, const CounterInfo *counter)
{
	put_string(out, HEADS, counter->name, MAX_LABEL_LENGTH);
	put_string(out, HEADS, counter->unit, MAX_LABEL_LENGTH);
	put_string(out, HEADS, counter->pmu, MAX_LABEL_LENGTH);
	put_number(out, HEADS, counter->type);
	put_number(out, HEADS, counter->config);
	put_number(out, HEADS, counter->period);
	put_number(out, HEADS, counter->frequency);
	put_number(out, HEADS, counter->unit_mask);
	put_number(out, HEADS, counter->flags);
}

static void take_counter(Cursors *in, CounterInfo *counter)
{
	counter->name = take_string(in, HEADS, MAX_LABEL_LENGTH) ?: "";
	counter->unit = take_string(in, HEADS, MAX_LABEL_LENGTH) ?: "";
	counter->pmu = take_string(in, HEADS, MAX_LABEL_LENGTH);
	counter->type = take_number(in, HEADS);
	counter->config = take_number(in, HEADS);
	counter->period = take_number(in, HEADS);
	counter->frequency = take_number(in, HEADS);
	counter->unit_mask = take_number(in, HEADS);
	counter->flags = take_number(in, HEADS);
}

static void put_summary(Columns *out, const SummaryInfo *summary, size_t counter_count)
{
	put_number(out, HEADER_SUMMARY, summary->level);
	put_number(out, HEADER_SUMMARY, summary->last_sequence);
	put_number(out, HEADER_SUMMARY, summary->step);
	put_number(out, HEADER_SUMMARY, summary->kept);
	put_number(out, HEADER_SUMMARY, summary->addresses_estimated);
	for (size_t i = 0; i < counter_count; i++) {
		put_number(out, HEADER_SUMMARY, summary->sums[i].samples);
		put_number(out, HEADER_SUMMARY, summary->sums[i].weight);
		put_number(out, HEADER_SUMMARY, summary->sums[i].deviation);
	}
}

static bool take_summary(Cursors *in, SummaryInfo *summary, CounterSums *sums, size_t counter_count)
{
	uint64_t level = take_number_or(in, HEADER_SUMMARY, 0);
	if (!level)
		return true;
	summary->level = level;
	summary->last_sequence = take_number(in, HEADER_SUMMARY);
	summary->step = take_number(in, HEADER_SUMMARY);
	summary->kept = take_number(in, HEADER_SUMMARY);
	summary->addresses_estimated = take_number(in, HEADER_SUMMARY) & 1;
	summary->sums = sums;
	for (size_t i = 0; i < counter_count; i++) {
		sums[i].samples = take_number(in, HEADER_SUMMARY);
		sums[i].weight = take_number(in, HEADER_SUMMARY);
		sums[i].deviation = take_number(in, HEADER_SUMMARY);
	}
	return level <= SUMMARY_MAX_LEVEL && summary->step && summary->step <= MAX_RESOLUTION;
}

void header_chunk_put(Packer *packer, const Header *header)
{
	Columns out = { 0 };
	g_string_append_len(column(&out, HEADS), (const char *)header->uuid, UUID_SIZE);
	put_number(&out, HEADS, header->run);
	put_number(&out, HEADS, header->sequence);
	put_number(&out, HEADS, header->resolution);
	put_string(&out, HEADS, header->host, MAX_LABEL_LENGTH);
	put_string(&out, HEADS, header->boot_id, MAX_LABEL_LENGTH);
	put_string(&out, HEADS, header->architecture, MAX_LABEL_LENGTH);
	put_string(&out, HEADS, header->kernel_release, MAX_LABEL_LENGTH);
	put_string(&out, HEADS, header->cpu_type, MAX_LABEL_LENGTH);
	put_number(&out, HEADS, header->cpu_mhz);
	put_number(&out, HEADS, header->cpu_count);
	put_number(&out, HEADS, header->counter_count);
	for (size_t i = 0; i < header->counter_count; i++)
		put_counter(&out, &header->counters[i]);
	if (header->summary.level)
		put_summary(&out, &header->summary, header->counter_count);
	packer_put(packer, CHUNK_HEADER, NO_SPAN, &out);
}

Header *header_chunk_take(const Chunk *chunk)
{
	g_autoptr(ZSTD_DCtx) decompressor = ZSTD_createDCtx();
	uint64_t budget = MAX_HEADER_SIZE;
	Cursors in;
	g_autofree void *bytes = chunk_unpack(chunk, decompressor, &budget, &in);
	if (!bytes || chunk->type != CHUNK_HEADER)
		return NULL;

	CounterInfo counters[HEADER_MAX_COUNTERS];
	Header header = { .counters = counters };
	for (size_t i = 0; i < UUID_SIZE; i++)
		header.uuid[i] = cursor_u8(&in.in[HEADS]);
	header.run = take_number(&in, HEADS);
	header.sequence = take_number(&in, HEADS);
	header.resolution = take_number(&in, HEADS);
	header.host = take_string(&in, HEADS, MAX_LABEL_LENGTH);
	header.boot_id = take_string(&in, HEADS, MAX_LABEL_LENGTH);
	header.architecture = take_string(&in, HEADS, MAX_LABEL_LENGTH);
	header.kernel_release = take_string(&in, HEADS, MAX_LABEL_LENGTH);
	header.cpu_type = take_string(&in, HEADS, MAX_LABEL_LENGTH);
	header.cpu_mhz = take_number(&in, HEADS);
	header.cpu_count = take_number(&in, HEADS);
	header.counter_count = take_number(&in, HEADS);
	if (header.counter_count > HEADER_MAX_COUNTERS || !header.resolution ||
	    header.resolution > MAX_RESOLUTION)
		return NULL;
	for (size_t i = 0; i < header.counter_count; i++)
		take_counter(&in, &counters[i]);
	CounterSums sums[HEADER_MAX_COUNTERS];
	bool sound = take_summary(&in, &header.summary, sums, header.counter_count);
	return sound && !cursors_failed(&in) ? header_copy(&header) : NULL;
}
