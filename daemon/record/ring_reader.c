#include "daemon/record/ring_reader.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/merge.h"
#include "daemon/record/blind_spots.h"
#include "daemon/record/losses.h"
#include "daemon/record/process_tree.h"
#include "daemon/record/record_times.h"

#include <sys/epoll.h>
#include <unistd.h>

enum {
	/* An MMAP2 with the longest path, and the LOST record that would come before it. */
	LONGEST_SIDE_RECORDS = 4400
};

typedef struct {
	RingReader *reader;
	TallyRing *ring;
	const PlannedCounter *owner;
} Queue;

struct RingReader {
	const Sampler *sampler;
	Collector *collector;
	Merge *merge;
	GHashTable *queues; /* by ring */
	/* Of OpenCounter. Records of the counters that were last replaced may still be unread. */
	GHashTable *by_id, *by_former_id;
	uint64_t recent_id;
	const OpenCounter *recent_counter;
	int side_band_poll, samples_poll;
	int64_t time_offset;
	uint64_t latest, latest_new_code;

	Losses losses;
	BlindSpots *blind_spots;
	ProcessTree *tree; /* NULL when all that the rings get is in scope */
	bool lost_forks, needs_verifying;
	bool root_was_replaced; /* its pid is another's, which the filters cannot tell */

	/* A copy of a record, with its times on our clock. */
	uint64_t moved[UINT16_MAX / sizeof(uint64_t) + 1];
};

static const struct perf_event_header *peek_ring(void *data)
{
	const Queue *queue = data;
	return tally_ring_peek(queue->ring);
}

/* A ring that has been too full for one more record may have lost some that others depend on. */
static void consume_ring(void *data)
{
	const Queue *queue = data;
	TallyRing *ring = queue->ring;
	const RecordSource *source = &queue->owner->source;
	bool is_of_memory = source->role == SOURCE_FREES || source->role == SOURCE_DATA_MAPS;
	if (queue->owner->ring != RING_SIDE_BAND && !is_of_memory) {
		tally_ring_consume(ring);
		return;
	}
	size_t freed = tally_ring_peek(ring)->size, size = tally_ring_size(ring);
	tally_ring_consume(ring);
	tally_ring_release(ring);
	if (tally_ring_unread(ring) + freed + MIN(LONGEST_SIDE_RECORDS, size / 2) <= size)
		return;
	RingReader *reader = queue->reader;
	uint64_t now = clock_now();
	if (is_of_memory) {
		collector_doubt_memory(reader->collector, source, now);
		return;
	}
	collector_doubt_mappings(reader->collector, now);
	blind_spots_doubt(reader->blind_spots, now);
	reader->lost_forks = reader->needs_verifying = reader->tree;
}

static void add_ring(RingReader *reader, TallyRing *ring, const OpenCounter *owner)
{
	Queue *queue = g_new(Queue, 1);
	*queue = (Queue){ reader, ring, owner->planned };
	g_hash_table_insert(reader->queues, ring, queue);
	merge_add(reader->merge, queue, owner);
	RingKind kind = owner->planned->ring;
	if (kind != RING_WAIT_STACKS && kind != RING_INTERRUPTS)
		epoll_ctl(kind == RING_SIDE_BAND ? reader->side_band_poll : reader->samples_poll,
			  EPOLL_CTL_ADD, tally_ring_fd(ring),
			  &(struct epoll_event){ .events = EPOLLIN });
}

void ring_reader_index(RingReader *reader)
{
	GHashTable *by_id = reader->by_former_id;
	reader->by_former_id = reader->by_id;
	reader->by_id = by_id;
	g_hash_table_remove_all(by_id);
	const OpenCounter *open;
	for (size_t i = 0; (open = counters_get(reader->sampler->counters, i)); i++) {
		const TallyCounter *counter;
		for (size_t k = 0; (counter = tally_counter_set_get(open->set, k)); k++)
			g_hash_table_insert(by_id, GSIZE_TO_POINTER(tally_counter_id(counter)),
					    (void *)open);
		const TallyCpus *cpus = tally_counter_set_cpus(open->set);
		for (int cpu = -1; (cpu = tally_cpus_next(cpus, cpu)) >= 0;) {
			TallyRing *ring = tally_counter_set_ring(open->set, cpu);
			if (ring && !g_hash_table_contains(reader->queues, ring))
				add_ring(reader, ring, open);
		}
		const RecordSource *source = &open->planned->source;
		if (reader->sampler->readers && source->role == SOURCE_SAMPLES &&
		    open->planned->ring == RING_SAMPLES)
			pinned_readers_follow(reader->sampler->readers, open->set, &source->attr);
	}
}

RingReader *ring_reader_new(const Sampler *sampler, Collector *collector)
{
	static const QueueKind rings = { peek_ring, consume_ring };
	RingReader *reader = g_new0(RingReader, 1);
	reader->sampler = sampler;
	reader->collector = collector;
	reader->merge = merge_new(&rings);
	reader->queues = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	reader->by_id = g_hash_table_new(NULL, NULL);
	reader->by_former_id = g_hash_table_new(NULL, NULL);
	reader->side_band_poll = epoll_create1(EPOLL_CLOEXEC);
	reader->samples_poll = epoll_create1(EPOLL_CLOEXEC);
	reader->time_offset = time_offset_read();
	reader->losses = losses_start(sampler->counters, collector);
	reader->blind_spots = blind_spots_new(sampler->plan);
	const Scope *scope = sampler->scope;
	if (sampler->plan->picks_tree)
		reader->tree =
			process_tree_new(scope->pids, scope->kind == SCOPE_COMMAND, clock_now());
	ring_reader_index(reader);
	return reader;
}

void ring_reader_free(RingReader *reader)
{
	g_clear_pointer(&reader->tree, process_tree_free);
	blind_spots_free(reader->blind_spots);
	close(reader->side_band_poll);
	close(reader->samples_poll);
	g_hash_table_unref(reader->by_former_id);
	g_hash_table_unref(reader->by_id);
	g_hash_table_unref(reader->queues);
	merge_free(reader->merge);
	g_free(reader);
}

int ring_reader_side_band_fd(const RingReader *reader)
{
	return reader->side_band_poll;
}

int ring_reader_samples_fd(const RingReader *reader)
{
	return reader->samples_poll;
}

static const OpenCounter *counter_of(RingReader *reader, uint64_t id)
{
	if (id != reader->recent_id) {
		void *key = GSIZE_TO_POINTER(id);
		reader->recent_id = id;
		reader->recent_counter = g_hash_table_lookup(reader->by_id, key)
						 ?: g_hash_table_lookup(reader->by_former_id, key);
	}
	return reader->recent_counter;
}

static bool wants_side_record(RingReader *reader, const RecordSource *source,
			      const struct perf_event_header *header)
{
	SideRecord record;
	if (!side_record_decode(&source->attr, header, &record))
		return true;
	if (reader->tree) {
		if (header->type == PERF_RECORD_FORK && record.task.pid == record.task.tid)
			reader->root_was_replaced |=
				scope_has_pid(reader->sampler->scope, (pid_t)record.task.pid);
		if (!process_tree_follow(reader->tree, header->type, &record))
			return false;
	}
	if (header->type == PERF_RECORD_MMAP2 ||
	    (header->type == PERF_RECORD_COMM && record.comm.exec))
		reader->latest_new_code = reader->latest;
	return blind_spots_follow(reader->blind_spots, header->type, &record);
}

static bool can_trust(const RingReader *reader, const OpenCounter *counter)
{
	return counter->filter && sample_filter_is_exact(counter->filter) &&
	       !reader->root_was_replaced;
}

static bool wants_sample(RingReader *reader, const OpenCounter *counter,
			 const struct perf_event_header *record)
{
	const PlannedCounter *planned = counter->planned;
	if (!reader->tree || planned->follows_threads || planned->source.role != SOURCE_SAMPLES)
		return true;
	TallySample sample = { .size = sizeof sample };
	if (!tally_sample_decode(&planned->source.attr, record, &sample))
		return true;
	if (reader->lost_forks && can_trust(reader, counter))
		process_tree_adopt(reader->tree, sample.pid, sample.time);
	return process_tree_has(reader->tree, sample.pid);
}

static void take_record(void *context, const void *ring_owner, uint64_t id,
			const struct perf_event_header *record)
{
	RingReader *reader = context;
	if (reader->time_offset) {
		struct perf_event_header *moved = memcpy(reader->moved, record, record->size);
		record_move_times(moved, reader->time_offset);
		record = moved;
	}
	reader->latest = record_time(record);
	if (reader->needs_verifying) {
		reader->needs_verifying = false;
		process_tree_verify(reader->tree);
	}

	/* A LOST record counts for all that share the ring, whoever's id it has. */
	bool is_loss = record->type == PERF_RECORD_LOST;
	const OpenCounter *counter = (is_loss ? NULL : counter_of(reader, id)) ?: ring_owner;
	const RecordSource *source = &counter->planned->source;
	bool wanted = true;
	if (is_loss && source->role == SOURCE_SAMPLES)
		wanted = !losses_note_record(&reader->losses);
	else if (record->type == PERF_RECORD_SAMPLE)
		wanted = wants_sample(reader, counter, record);
	else if (source->role == SOURCE_SIDE_BAND)
		wanted = wants_side_record(reader, source, record);
	if (wanted)
		collector_feed(reader->collector, source, record);
}

static gboolean is_crowded(void *ring, void *queue, void *context G_GNUC_UNUSED)
{
	RingKind kind = ((Queue *)queue)->owner->ring;
	return (kind == RING_SAMPLES || kind == RING_GROWTH) &&
	       tally_ring_unread(ring) > tally_ring_size(ring) / 2;
}

void ring_reader_drain(RingReader *reader, uint64_t time)
{
	Losses *losses = &reader->losses;
	if (!losses->was_crowded && g_hash_table_find(reader->queues, is_crowded, NULL))
		losses->was_crowded = true;
	merge_drain(reader->merge, time - (uint64_t)reader->time_offset, take_record, reader);
	if (losses->is_due)
		losses_report(losses, time);
}

uint64_t ring_reader_latest(const RingReader *reader)
{
	return reader->latest;
}

uint64_t ring_reader_latest_new_code(const RingReader *reader)
{
	return reader->latest_new_code;
}

void ring_reader_report_losses(RingReader *reader, uint64_t time)
{
	losses_report(&reader->losses, time);
}

void ring_reader_tidy(RingReader *reader, uint64_t time)
{
	losses_report_skipped(&reader->losses, time);
	if (reader->tree)
		process_tree_expire(reader->tree, time);
}

void ring_reader_describe(const RingReader *reader, GPtrArray *notes)
{
	uint64_t timed = 0;
	bool misses_forks = false;
	const OpenCounter *open;
	for (size_t i = 0; (open = counters_get(reader->sampler->counters, i)); i++) {
		const PlannedCounter *planned = open->planned;
		if (planned->timer_period)
			timed = collector_total(reader->collector, planned->source.counter).weight;
		misses_forks |= reader->lost_forks && planned->source.role == SOURCE_SAMPLES &&
				!planned->follows_threads && !can_trust(reader, open);
	}
	blind_spots_describe(reader->blind_spots, timed, notes);
	if (misses_forks)
		g_ptr_array_add(notes,
				g_strdup("Records of forks may have been lost, and processes "
					 "that started just then were not sampled."));
}
