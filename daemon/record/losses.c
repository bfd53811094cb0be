#include "daemon/record/losses.h"

enum {
	FORMAT_LOST = 1 << 4 /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack */
};

Losses losses_start(const Counters *counters, Collector *collector)
{
	const TallyCounter *any = tally_counter_set_get(counters_get(counters, 0)->set, 0);
	return (Losses){ .counters = counters,
			 .collector = collector,
			 .are_exact = tally_counter_attr(any)->read_format & FORMAT_LOST };
}

bool losses_note_record(Losses *losses)
{
	if (losses->are_exact)
		losses->is_due = losses->was_crowded = true;
	return losses->are_exact;
}

static void add_loss(const Losses *losses, const PlannedCounter *planned, uint64_t time,
		     LossReason reason, uint64_t count)
{
	writer_queue_add_loss(collector_writer_queue(losses->collector),
			      &(Loss){ .time = (int64_t)time,
				       .counter = planned->source.counter,
				       .reason = reason,
				       .count = count });
}

static uint64_t read_lost(const Losses *losses, const PlannedCounter *planned)
{
	uint64_t lost = 0;
	const OpenCounter *open;
	for (size_t i = 0; (open = counters_get(losses->counters, i)); i++) {
		TallyReading reading;
		if (open->planned == planned && tally_counter_set_read(open->set, &reading, NULL))
			lost += reading.lost;
	}
	if (!planned->timer_period)
		return lost;
	/* Newer kernels count the periods that a late timer skips, but the next sample has them. */
	CounterTotal total = collector_total(losses->collector, planned->source.counter);
	uint64_t skipped = MAX(total.weight / planned->timer_period, total.samples) - total.samples;
	return lost - MIN(lost, skipped);
}

void losses_report_skipped(Losses *losses, uint64_t time)
{
	const OpenCounter *open;
	for (size_t i = 0; (open = counters_get(losses->counters, i)); i++) {
		uint64_t skipped = open->filter ? sample_filter_take_skipped(open->filter) : 0;
		if (skipped)
			add_loss(losses, open->planned, time, LOSS_SKIPPED, skipped);
	}
}

void losses_report(Losses *losses, uint64_t time)
{
	losses->is_due = false;
	losses_report_skipped(losses, time);
	const OpenCounter *open;
	for (size_t i = 0; losses->was_crowded && (open = counters_get(losses->counters, i)); i++) {
		if (open->part > 0 || open->planned->source.role != SOURCE_SAMPLES)
			continue;
		uint64_t *reported = &losses->reported[open->planned->source.counter];
		uint64_t lost = read_lost(losses, open->planned);
		if (lost > *reported)
			add_loss(losses, open->planned, time, LOSS_RING, lost - *reported);
		*reported = MAX(*reported, lost);
	}
}
