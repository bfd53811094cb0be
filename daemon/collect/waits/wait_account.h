/* Turns one thread's reports, whose totals only grow, into charges to stacks and times. */
#pragma once

#include "daemon/collect/waits/wait_records.h"
#include "daemon/collect/waits/wait_stack.h"

/* What a wait is charged to. It holds references, and any member may be NULL. */
typedef struct {
	WaitStack *stack;
	Thread *other; /* the waker, or the thread that ran instead */
	WaitStack *other_stack;
} WaitCause;

void wait_cause_clear(WaitCause *cause);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaitCause, wait_cause_clear)

/* Start with { 0 }. */
typedef struct {
	uint64_t time; /* of the last report that was charged */
	uint32_t sequence;
	struct {
		uint64_t total, count;
		WaitCause sampled; /* stands for short waits until the next sample */
	} parts[PART_COUNT];
} WaitAccount;

/* Forgets the sampled stacks, and so frees all that it holds. The totals stay. */
void wait_account_forget_stacks(WaitAccount *account);

typedef struct {
	WriterQueue *writer_queue;
	uint64_t checkpoint; /* as in StackPolicy */
	Sample sample;	     /* its thread, CPU and counter are used */
} ChargeTarget;

/* Charges the short waits between the last report and this one's own wait. */
void wait_account_charge_earlier(WaitAccount *account, const WaitReport *report,
				 const ChargeTarget *target);
/* After that, charges what is left of the report's own wait. `own` has a cause for each part. */
void wait_account_charge_latest(WaitAccount *account, const WaitReport *report,
				const WaitCause own[PART_COUNT], const ChargeTarget *target);
