/*
 * Remembers who sent each signal that could end a process, and reports it if it does. A crash is
 * reported as its signal is delivered, while the thread still has its stack, and any other death
 * as the last thread exits.
 */
#include "daemon/collect/log/death_report.h"
#include "daemon/collect/waits/bpf/kernel_tasks.bpf.h"
#include "daemon/unwind/unwinder.bpf.c"

#define SECOND 1000000000ULL
/* A handler may take this long to pass a signal on, or to exit as if it had not caught it. */
#define HANDLING_TIME (60 * SECOND)
/* Pipelines end by SIGPIPE all the time. It is news only in a process that is older than this. */
#define PIPELINE_TIME (600 * SECOND)

/* CHLD, CONT, STOP, TSTP, TTIN, TTOU, URG and WINCH */
#define HARMLESS_SIGNALS (SIGNAL_BIT(24) - SIGNAL_BIT(17) + SIGNAL_BIT(28))

enum {
	SIGKILL = 9,
	SIGPIPE = 13,
	LAST_SIGNAL = 64,
	SEND_SIG_PRIV = 1, /* in place of a siginfo; NULL stands for SI_USER */
	SI_USER = 0,
	SI_QUEUE = -1,
	SI_TKILL = -6,
	SI_KERNEL = 0x80,
	TRACE_SIGNAL_DELIVERED = 0,
	TRACE_SIGNAL_LOSE_INFO = 4,
	SIGNAL_UNKILLABLE = 0x40,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct signal_struct {
	struct {
		int counter;
	} live;
	int group_exit_code;
	unsigned flags;
	unsigned long maxrss;
	struct mm_struct *oom_mm;
};

struct task_struct___signals {
	struct signal_struct *signal;
	uint64_t start_time;
};

struct k_sigaction {
	struct {
		void *sa_handler;
	} sa;
};
#pragma clang attribute pop

/* The start of a siginfo, which is part of the kernel's ABI. */
typedef struct {
	int number, error, code;
	uint64_t address;
} SignalInfo;

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__uint(key_size, sizeof(uint64_t));
	__uint(value_size, sizeof(SentSignal));
} tally_sent SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(PidNamespace));
} tally_namespace SEC(".maps");

static __always_inline PidNamespace *our_namespace(void)
{
	uint32_t zero = 0;
	return bpf_map_lookup_elem(&tally_namespace, &zero);
}

/* User space runs it once, after loading, so that it learns our pid namespace. */
SEC("raw_tp")
int tally_introduce(void)
{
	PidNamespace *ours = our_namespace();
	if (ours)
		learn_pid_namespace(ours);
	return 0;
}

static __always_inline const struct task_struct *current_leader(void)
{
	return BPF_CORE_READ((const struct task_struct *)bpf_get_current_task(), group_leader);
}

static __always_inline const struct signal_struct *signals_of(const struct task_struct *task)
{
	return BPF_CORE_READ((const struct task_struct___signals *)task, signal);
}

static __always_inline uint64_t start_of(const struct task_struct *leader)
{
	return BPF_CORE_READ((const struct task_struct___signals *)leader, start_time);
}

static __always_inline uint64_t key_of(const struct task_struct *leader, uint64_t signal)
{
	return (uint64_t)BPF_CORE_READ(leader, pid) << 8 | signal;
}

/* NULL if the signal was not seen, or was sent to an earlier process with the same pid. */
static __always_inline const SentSignal *find_sent(const struct task_struct *leader,
						   uint64_t signal)
{
	uint64_t key = key_of(leader, signal);
	const SentSignal *sent = bpf_map_lookup_elem(&tally_sent, &key);
	return sent && sent->time >= start_of(leader) ? sent : NULL;
}

static __always_inline bool is_recent(const SentSignal *sent)
{
	return sent && bpf_ktime_get_ns() - sent->time < HANDLING_TIME;
}

/* The cgroup is the current thread's, since a leader that has exited is in none. */
static __always_inline void describe_current(ReportedProcess *process)
{
	const struct task_struct *leader = current_leader();
	const PidNamespace *ours = our_namespace();
	process->cgroup = cgroup_id(cgroup_state((const void *)bpf_get_current_task()));
	process->pid = ours ? id_in_namespace(leader, ours) : 0;
	bpf_probe_read_kernel(process->comm, sizeof process->comm, leader->comm);
}

/* It runs in the sender, or for the kernel's own signals in whatever was interrupted. */
SEC("tp_btf/signal_generate")
int tally_sending(uint64_t *context)
{
	uint64_t signal = (uint32_t)context[0], info_address = context[1];
	uint32_t result = context[4];
	if (signal - 1 >= LAST_SIGNAL || SIGNAL_BIT(signal) & HARMLESS_SIGNALS ||
	    (result != TRACE_SIGNAL_DELIVERED && result != TRACE_SIGNAL_LOSE_INFO))
		return 0;
	SignalInfo info = { .code = info_address == SEND_SIG_PRIV ? SI_KERNEL : SI_USER };
	if (info_address > SEND_SIG_PRIV)
		bpf_probe_read_kernel(&info, sizeof info, (const void *)info_address);

	const struct task_struct *target = (const void *)context[2];
	const struct task_struct *leader = BPF_CORE_READ(target, group_leader);
	SentSignal sent = { .time = bpf_ktime_get_ns(), .sender = SENT_BY_KERNEL };
	if (info.code == SI_USER || info.code == SI_QUEUE || info.code == SI_TKILL) {
		sent.sender = leader == current_leader() ? SENT_BY_ITSELF : SENT_BY_OTHER;
	} else if (info.code > 0 && info.code < SI_KERNEL && SIGNAL_BIT(signal) & CRASH_SIGNALS) {
		sent.sender = SENT_BY_FAULT;
		sent.address = info.address;
	}
	if (sent.sender == SENT_BY_ITSELF && is_recent(find_sent(leader, signal)))
		return 0;
	if (sent.sender == SENT_BY_OTHER)
		describe_current(&sent.other);
	uint64_t key = key_of(leader, signal);
	bpf_map_update_elem(&tally_sent, &key, &sent, BPF_ANY);
	return 0;
}

/* Of the threads that die of one signal, only the first to delete its entry reports it. */
static __noinline void report_death(void *context, uint64_t signal, bool has_stack)
{
	const struct task_struct *leader = current_leader();
	const SentSignal *sent = find_sent(leader, signal);
	if (!sent)
		return;
	const struct signal_struct *signals = signals_of(leader);
	DeathReport report = { .tag = DEATH_TAG, .sent = *sent, .signal = signal };
	uint64_t key = key_of(leader, signal);
	if (bpf_map_delete_elem(&tally_sent, &key))
		return;
	describe_current(&report.victim);
	report.has_stack = has_stack;
	report.most_pages = BPF_CORE_READ(signals, maxrss);
	/* The OOM killer also marks a process that someone else has just killed. */
	report.is_oom = signal == SIGKILL && report.sent.sender == SENT_BY_KERNEL &&
			BPF_CORE_READ(signals, oom_mm);
	bpf_perf_event_output(context, &tally_output, BPF_F_CURRENT_CPU, &report, sizeof report);
}

/* The init of a container lives through the signals that it does not handle. */
static __noinline bool is_crash(uint64_t signal, const struct k_sigaction *action)
{
	if (signal - 1 >= LAST_SIGNAL || !(SIGNAL_BIT(signal) & CRASH_SIGNALS) ||
	    BPF_CORE_READ(action, sa.sa_handler))
		return false;
	const struct task_struct *leader = current_leader();
	const struct signal_struct *signals = signals_of(leader);
	return !(BPF_CORE_READ(signals, flags) & SIGNAL_UNKILLABLE) && find_sent(leader, signal);
}

static __noinline bool was_fault(uint64_t signal)
{
	const SentSignal *sent = find_sent(current_leader(), signal);
	return sent && sent->sender == SENT_BY_FAULT;
}

/* Interrupts are off here, so no other walk can begin in this CPU's workspace. */
SEC("tp_btf/signal_deliver")
int tally_delivery(uint64_t *context)
{
	uint64_t signal = (uint32_t)context[0];
	if (!is_crash(signal, (const void *)context[2]))
		return 0;
	report_stack_at(context, ALL_RUNTIMES, was_fault(signal) ? AT_FAULT : AT_ANY_PLACE);
	report_death(context, signal, true);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int tally_ending(void *context)
{
	const struct task_struct *leader = current_leader();
	const struct signal_struct *signals = signals_of(leader);
	uint32_t code = BPF_CORE_READ(signals, group_exit_code);
	if (!code || BPF_CORE_READ(signals, live.counter))
		return 0;
	/* A JVM or a shell that handles a signal exits with 128 plus its number. */
	uint64_t signal = code & 0x7f ?: (code >> 8) - 128;
	if (signal - 1 >= LAST_SIGNAL || (!(code & 0x7f) && !is_recent(find_sent(leader, signal))))
		return 0;
	if (signal != SIGPIPE || bpf_ktime_get_ns() - start_of(leader) >= PIPELINE_TIME)
		report_death(context, signal, false);
	return 0;
}
