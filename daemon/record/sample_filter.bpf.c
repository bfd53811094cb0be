/*
 * Runs at each tick of a counter on a whole CPU. It drops the ticks of tasks that are not to be
 * sampled, before the kernel reads any stack, and hands the rest to the unwinder if there is one.
 * It knows a task by its address, so it needs nothing of the kernel's types.
 */
#include "daemon/record/sample_filter_layout.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

char program_licence[] SEC("license") = "Dual MIT/GPL";

/* The kernel's struct bpf_perf_event_data, which starts with the architecture's user_pt_regs. */
typedef struct {
#ifdef TARGET_x86
	uint64_t registers[21];
#else
	uint64_t registers[34];
#endif
	uint64_t sample_period;
} Tick;

typedef struct {
	uint64_t count;
	bool was_wanted;
	bool idled_since; /* the kernel leaves out an idle CPU's ticks, and those are no loss */
} LastTick;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(FilterState));
} tally_state SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(LastTick));
} tally_last SEC(".maps");

/* The tasks that descend from the roots. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(uint64_t));
	__uint(value_size, sizeof(bool));
} tally_tasks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(uint32_t));
} tally_next SEC(".maps");

enum {
	DROP_SAMPLE,
	KEEP_SAMPLE
};

static __always_inline void *only_value(void *map)
{
	uint32_t zero = 0;
	return bpf_map_lookup_elem(map, &zero);
}

static __always_inline bool is_in_tree(const FilterState *state)
{
	uint64_t task = bpf_get_current_task();
	if (bpf_map_lookup_elem(&tally_tasks, &task))
		return true;
	for (uint32_t i = 0; i < FILTER_MAX_ROOTS && i < state->root_count; i++) {
		const FilterRoot *root = &state->roots[i];
		struct bpf_pidns_info ids;
		if (!bpf_get_ns_current_pid_tgid(root->device, root->inode, &ids, sizeof ids) &&
		    ids.tgid == root->pid)
			return true;
	}
	return false;
}

SEC("raw_tp/task_newtask")
int tally_new_task(struct bpf_raw_tracepoint_args *context)
{
	FilterState *state = only_value(&tally_state);
	uint64_t task = context->args[0];
	bool present = true;
	if (!state || !is_in_tree(state))
		bpf_map_delete_elem(&tally_tasks, &task);
	else if (bpf_map_update_elem(&tally_tasks, &task, &present, BPF_ANY))
		state->is_full = true;
	return 0;
}

SEC("raw_tp/sched_process_free")
int tally_free_task(struct bpf_raw_tracepoint_args *context)
{
	uint64_t task = context->args[0];
	bpf_map_delete_elem(&tally_tasks, &task);
	return 0;
}

SEC("raw_tp/cpu_idle")
int tally_idle(void)
{
	LastTick *last = only_value(&tally_last);
	if (last)
		last->idled_since = true;
	return 0;
}

static __always_inline void count_missed(FilterState *state, Tick *tick, bool is_wanted)
{
	uint64_t period = state->timer_period;
	LastTick *last = only_value(&tally_last);
	struct bpf_perf_event_value now;
	if (!period || !last || bpf_perf_prog_read_value((void *)tick, &now, sizeof now))
		return;
	/* Newer kernels add to a sample's period those that its timer was held up for. */
	uint64_t due = last->count + tick->sample_period;
	bool matters = !last->idled_since && (is_wanted || last->was_wanted);
	*last = (LastTick){ now.counter, is_wanted, false };
	uint64_t slack = period / 16;
	if (!matters || now.counter + slack < due + period)
		return;
	uint64_t delay = now.counter + slack - due;
	__sync_fetch_and_add(&state->missed.periods, delay / period);
	if (delay % period <= 2 * slack)
		__sync_fetch_and_add(&state->missed.whole_delays, 1);
	else
		__sync_fetch_and_add(&state->missed.other_delays, 1);
}

SEC("perf_event")
int tally_filter(Tick *tick)
{
	FilterState *state = only_value(&tally_state);
	if (!state)
		return DROP_SAMPLE;
	bool is_idle = !bpf_get_current_pid_tgid();
	bool is_wanted = !is_idle && (!state->root_count || state->is_full || is_in_tree(state));
	count_missed(state, tick, is_wanted);
	if (!is_wanted)
		return DROP_SAMPLE;
	bpf_tail_call(tick, &tally_next, 0);
	return KEEP_SAMPLE;
}
