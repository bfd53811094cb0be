#include "daemon/record/counters.h"

#include "daemon/collect/merge.h"

#include <sys/epoll.h>
#include <unistd.h>

enum {
	FORMAT_LOST = 1 << 4 /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack */
};

/* A planned counter, on one part of the scope. */
typedef struct {
	const PlannedCounter *planned;
	TallyCounterSet *set;
} OpenCounter;

struct Counters {
	const Plan *plan;
	GArray *open;	    /* of OpenCounter; leaders and owners of rings come first */
	GHashTable *by_id;  /* of RecordSource */
	GHashTable *merged; /* the rings that `merge` has */
	Merge *merge;
	int side_band_poll, samples_poll;
	bool exact_losses; /* each counter can be asked for its own */
	bool was_crowded;  /* some ring has been over half full, so that it may have lost records */
	uint64_t lost[HEADER_MAX_COUNTERS]; /* reported so far */

	/* While draining: */
	Collector *collector;
	bool saw_loss;
	uint64_t recent_id;
	const RecordSource *recent_source;
};

static OpenCounter *open_at(const Counters *counters, size_t index)
{
	return &g_array_index(counters->open, OpenCounter, index);
}

static const PlannedCounter *unwinder_output(const Plan *plan)
{
	return plan->unwinder
		       ? &g_array_index(plan->counters, PlannedCounter, plan->counters->len - 1)
		       : NULL;
}

static bool open_part(Counters *counters, TallyCounterSetOptions options,
		      const PlannedCounter **culprit, TallyError *error)
{
	const GArray *planned = counters->plan->counters;
	size_t first = counters->open->len;
	const TallyCpus *chosen_cpus = options.cpus;
	for (guint i = 0; i < planned->len - !!counters->plan->unwinder; i++) {
		OpenCounter counter = { .planned = &g_array_index(planned, PlannedCounter, i) };
		size_t leader = counter.planned->leader;
		options.event = counter.planned->event;
		/* What runs on the chosen CPUs may have been mapped or named on any. */
		options.cpus = counter.planned->ring == RING_SIDE_BAND ? NULL : chosen_cpus;
		options.leader = leader == i ? NULL : open_at(counters, first + leader)->set;
		counter.set =
			tally_counter_set_open(&counter.planned->source.attr, &options, error);
		if (!counter.set) {
			*culprit = counter.planned;
			return false;
		}
		g_array_append_val(counters->open, counter);
	}
	return true;
}

static bool attach_unwinder(Counters *counters, const TallyCpus *cpus, TallyError *error)
{
	const KernelUnwinder *unwinder = counters->plan->unwinder;
	for (guint i = 0; i < counters->open->len; i++) {
		const OpenCounter *open = open_at(counters, i);
		SourceRole role = open->planned->source.role;
		int program = role == SOURCE_SAMPLES ? kernel_unwinder_program_fd(unwinder)
						     : kernel_unwinder_switch_program_fd(unwinder);
		if ((role == SOURCE_SAMPLES || role == SOURCE_WAIT_STACKS) &&
		    !tally_counter_set_attach_bpf(open->set, program, error))
			return false;
	}
	OpenCounter output = { .planned = unwinder_output(counters->plan) };
	TallyCounterSetOptions options = { sizeof options, .cpus = cpus,
					   .event = output.planned->event };
	output.set = tally_counter_set_open(&output.planned->source.attr, &options, error);
	if (!output.set)
		return false;
	g_array_append_val(counters->open, output);
	return tally_counter_set_store(output.set, kernel_unwinder_output_fd(unwinder), error);
}

static bool covers(const TallyCpus *wide, const TallyCpus *narrow)
{
	for (size_t i = 0; i < G_N_ELEMENTS(wide->bits); i++)
		if (narrow->bits[i] & ~wide->bits[i])
			return false;
	return true;
}

/* The events of one kind of core cannot share the rings of another's. */
static bool give_rings(Counters *counters, size_t index, TallyError *error)
{
	const OpenCounter *counter = open_at(counters, index);
	RingKind kind = counter->planned->ring;
	for (size_t i = 0; i < index; i++) {
		TallyCounterSet *owner = open_at(counters, i)->set;
		const TallyCpus *cpus = tally_counter_set_cpus(owner);
		if (open_at(counters, i)->planned->ring == kind &&
		    tally_counter_set_ring(owner, tally_cpus_next(cpus, -1)) &&
		    covers(cpus, tally_counter_set_cpus(counter->set)))
			return tally_counter_set_share_rings(counter->set, owner, error);
	}
	return tally_counter_set_open_rings(counter->set, counters->plan->ring_bytes[kind], error);
}

static void watch_ring(Counters *counters, TallyRing *ring, const PlannedCounter *owner)
{
	merge_add(counters->merge, ring, &owner->source);
	if (owner->ring == RING_WAIT_STACKS)
		return;
	int poll =
		owner->ring == RING_SIDE_BAND ? counters->side_band_poll : counters->samples_poll;
	epoll_ctl(poll, EPOLL_CTL_ADD, tally_ring_fd(ring),
		  &(struct epoll_event){ .events = EPOLLIN });
}

/* Takes note of the ids and rings that are new. */
static void index_counters(Counters *counters)
{
	for (guint i = 0; i < counters->open->len; i++) {
		const OpenCounter *open = open_at(counters, i);
		const TallyCounter *counter;
		for (size_t k = 0; (counter = tally_counter_set_get(open->set, k)); k++) {
			g_hash_table_insert(counters->by_id,
					    GSIZE_TO_POINTER(tally_counter_id(counter)),
					    (void *)&open->planned->source);
			counters->exact_losses =
				tally_counter_attr(counter)->read_format & FORMAT_LOST;
		}
		const TallyCpus *cpus = tally_counter_set_cpus(open->set);
		for (int cpu = -1; (cpu = tally_cpus_next(cpus, cpu)) >= 0;) {
			TallyRing *ring = tally_counter_set_ring(open->set, cpu);
			if (ring && g_hash_table_add(counters->merged, ring))
				watch_ring(counters, ring, open->planned);
		}
	}
}

static const struct perf_event_header *peek_ring(void *ring)
{
	return tally_ring_peek(ring);
}

static void consume_ring(void *ring)
{
	tally_ring_consume(ring);
}

Counters *counters_open(const Plan *plan, const Scope *scope, const PlannedCounter **culprit,
			TallyError *error)
{
	static const QueueKind rings = { peek_ring, consume_ring };
	Counters *counters = g_new(Counters, 1);
	*counters = (Counters){ .plan = plan,
				.open = g_array_new(FALSE, FALSE, sizeof(OpenCounter)),
				.by_id = g_hash_table_new(NULL, NULL),
				.merged = g_hash_table_new(NULL, NULL),
				.merge = merge_new(&rings),
				.side_band_poll = epoll_create1(EPOLL_CLOEXEC),
				.samples_poll = epoll_create1(EPOLL_CLOEXEC) };
	*culprit = NULL;
	bool opened = true;
	for (size_t part = 0; opened && part < scope_part_count(scope); part++)
		opened = open_part(counters, scope_part(scope, part), culprit, error);
	if (opened && plan->unwinder &&
	    !attach_unwinder(counters, scope_part(scope, 0).cpus, error)) {
		*culprit = unwinder_output(plan);
		opened = false;
	}
	for (guint i = 0; opened && i < counters->open->len; i++)
		opened = give_rings(counters, i, error);
	if (!opened) {
		counters_close(counters);
		return NULL;
	}
	index_counters(counters);
	return counters;
}

void counters_close(Counters *counters)
{
	for (guint i = counters->open->len; i-- > 0;)
		tally_counter_set_close(open_at(counters, i)->set);
	g_array_unref(counters->open);
	g_hash_table_unref(counters->by_id);
	g_hash_table_unref(counters->merged);
	merge_free(counters->merge);
	close(counters->side_band_poll);
	close(counters->samples_poll);
	g_free(counters);
}

bool counters_enable(Counters *counters, TallyError *error)
{
	for (guint i = 0; i < counters->open->len; i++)
		if (!tally_counter_set_enable(open_at(counters, i)->set, error))
			return false;
	return true;
}

void counters_disable(Counters *counters)
{
	for (guint i = counters->open->len; i-- > 0;)
		if (open_at(counters, i)->planned != unwinder_output(counters->plan))
			tally_counter_set_disable(open_at(counters, i)->set, NULL);
}

bool counters_follow(Counters *counters, const TallyCpus *arrived, TallyError *error)
{
	bool followed = true;
	for (guint i = 0; followed && i < counters->open->len; i++)
		followed = tally_counter_set_follow(open_at(counters, i)->set, arrived, error);
	index_counters(counters);
	return followed;
}

int counters_side_band_fd(const Counters *counters)
{
	return counters->side_band_poll;
}

int counters_samples_fd(const Counters *counters)
{
	return counters->samples_poll;
}

static void take_record(void *context, const void *ring_owner, uint64_t id,
			const struct perf_event_header *record)
{
	Counters *counters = context;
	const RecordSource *source = ring_owner;
	if (record->type == PERF_RECORD_LOST) {
		/* It counts the records of all that share the ring, whoever's id it has. */
		if (source->role == SOURCE_SAMPLES && counters->exact_losses)
			counters->saw_loss = counters->was_crowded = true;
		else
			collector_feed(counters->collector, source, record);
		return;
	}
	if (id != counters->recent_id) {
		counters->recent_id = id;
		counters->recent_source =
			g_hash_table_lookup(counters->by_id, GSIZE_TO_POINTER(id));
	}
	collector_feed(counters->collector, counters->recent_source ?: source, record);
}

static gboolean is_crowded(void *ring, void *value G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
	return tally_ring_unread(ring) > tally_ring_size(ring) / 2;
}

void counters_drain(Counters *counters, Collector *collector, uint64_t time)
{
	if (!counters->was_crowded && g_hash_table_find(counters->merged, is_crowded, NULL))
		counters->was_crowded = true;
	counters->collector = collector;
	counters->saw_loss = false;
	merge_drain(counters->merge, time, take_record, counters);
	if (counters->saw_loss)
		counters_report_losses(counters, collector, time);
}

static uint64_t read_lost(const Counters *counters, const Collector *collector,
			  const PlannedCounter *planned)
{
	uint64_t lost = 0;
	for (guint i = 0; i < counters->open->len; i++) {
		TallyReading reading;
		if (open_at(counters, i)->planned == planned &&
		    tally_counter_set_read(open_at(counters, i)->set, &reading, NULL))
			lost += reading.lost;
	}
	if (!planned->timer_period)
		return lost;
	/* Newer kernels count the periods that a late timer skips, but the next sample has them. */
	CounterTotal total = collector_total(collector, planned->source.counter);
	uint64_t skipped = MAX(total.weight / planned->timer_period, total.samples) - total.samples;
	return lost - MIN(lost, skipped);
}

void counters_report_losses(Counters *counters, Collector *collector, uint64_t time)
{
	for (guint i = 0; i < counters->plan->counters->len; i++) {
		const PlannedCounter *planned =
			&g_array_index(counters->plan->counters, PlannedCounter, i);
		if (planned->source.role != SOURCE_SAMPLES || !counters->was_crowded)
			continue;
		uint32_t counter = planned->source.counter;
		uint64_t lost = read_lost(counters, collector, planned);
		if (lost <= counters->lost[counter])
			continue;
		outlet_add_loss(collector_outlet(collector),
				&(Loss){ .time = (int64_t)time,
					 .counter = counter,
					 .reason = LOSS_RING,
					 .count = lost - counters->lost[counter] });
		counters->lost[counter] = lost;
	}
}
