#include "daemon/collect/waits/wait_account.h"

#include "daemon/collect/clock.h"

void wait_cause_clear(WaitCause *cause)
{
	g_clear_pointer(&cause->stack, wait_stack_unref);
	g_clear_pointer(&cause->other, thread_unref);
	g_clear_pointer(&cause->other_stack, wait_stack_unref);
}

static void copy_cause(WaitCause *to, const WaitCause *from)
{
	wait_cause_clear(to);
	*to = (WaitCause){ wait_stack_ref(from->stack),
			   from->other ? thread_ref(from->other) : NULL,
			   wait_stack_ref(from->other_stack) };
}

void wait_account_forget_stacks(WaitAccount *account)
{
	for (WaitPart part = 0; part < PART_COUNT; part++)
		wait_cause_clear(&account->parts[part].sampled);
}

/* `amount` has the times, count and weight. */
static void charge(const ChargeTarget *target, WaitPart part, const WaitCause *cause, Sample amount)
{
	static const WaitReason reasons[] = { [PART_BLOCKED] = WAIT_OTHER,
					      [PART_ELSEWHERE] = WAIT_OTHER,
					      [PART_THROTTLED] = WAIT_THROTTLED,
					      [PART_QUEUED] = WAIT_RUN_QUEUE };
	if (!amount.weight && !amount.count)
		return;
	amount.thread = target->sample.thread;
	amount.cpu = target->sample.cpu;
	amount.counter = target->sample.counter;
	amount.wait = reasons[part];
	amount.waker = cause->other;
	wait_stack_charge(cause->stack, cause->other_stack, &amount, target->writer_queue);
}

static uint64_t excess(uint64_t value, uint64_t over)
{
	return value - MIN(value, over);
}

/* Whether the report's own wait is among those that this part counts. */
static bool counts_latest(const WaitReport *report, WaitPart part)
{
	for (WaitPart before = 0; before < part; before++)
		if (report->parts[before].length)
			return false;
	return report->kind == REPORT_WAIT_ENDED && report->parts[part].length;
}

void wait_account_charge_earlier(WaitAccount *account, const WaitReport *report,
				 const ChargeTarget *target)
{
	/* A lost report may have had a long wait, for which no other stack can stand. */
	bool follows_loss =
		report->sequence != account->sequence + (report->kind == REPORT_WAIT_ENDED);
	account->sequence = report->sequence;
	uint64_t start = MAX(account->time, report->previous);
	uint64_t end = MIN(report->since, report->previous + target->checkpoint);
	if (follows_loss) {
		wait_account_forget_stacks(account);
		start = account->time ?: report->started;
		end = report->since;
	}
	for (WaitPart part = 0; part < PART_COUNT; part++) {
		const PartReport *reported = &report->parts[part];
		Sample amount = {
			.time = MIN(start, end),
			.duration = excess(end, start),
			.weight = excess(reported->total - reported->length,
					 account->parts[part].total),
			.count = excess(reported->count,
					account->parts[part].count + counts_latest(report, part)),
			.cut = follows_loss ? CUT_RING_FULL : CUT_NONE,
		};
		account->parts[part].total += amount.weight;
		account->parts[part].count += amount.count;
		charge(target, part, &account->parts[part].sampled, amount);
	}
	account->time = MAX(account->time, report->since);
}

static Sample time_before(uint64_t end, uint64_t length)
{
	return (Sample){ .time = end - length, .duration = length, .weight = length };
}

void wait_account_charge_latest(WaitAccount *account, const WaitReport *report,
				const WaitCause own[PART_COUNT], const ChargeTarget *target)
{
	uint64_t end = report->since;
	for (WaitPart part = 0; part < PART_COUNT; part++) {
		const PartReport *reported = &report->parts[part];
		WaitCause *sampled = &account->parts[part].sampled;
		end += reported->length;
		uint64_t fresh = excess(reported->total, account->parts[part].total);
		uint64_t count = excess(reported->count, account->parts[part].count);
		account->parts[part].total += fresh;
		account->parts[part].count += count;

		uint64_t stacked = reported->stacked && !sampled->stack
					   ? fresh
					   : MIN(fresh, reported->stacked);
		Sample first = time_before(end - stacked, fresh - stacked);
		Sample last = time_before(end, stacked);
		(stacked ? &last : &first)->count = count;
		last.longest_ms =
			MIN((reported->length + MILLISECOND / 2) / MILLISECOND, UINT32_MAX);
		if (report->kind == REPORT_WAIT_ENDED && !report->has_stack)
			last.cut = CUT_WAIT_END_UNSEEN;
		charge(target, part, sampled, first);
		charge(target, part, &own[part], last);
		if (reported->stacked && !(report->long_parts & 1 << part))
			copy_cause(sampled, &own[part]);
	}
	account->time = MAX(account->time, end);
}
