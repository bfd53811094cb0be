/*
 * Attaches a BPF program to one breakpoint. At each hit it reads a second, stored counter and sends
 * the value through bpf-output. Prints the values: 10, 20 and 30.
 */
#include "daemon/event_text.h"

#include <bpf/bpf.h>
#include <inttypes.h>
#include <stdio.h>

#define MOVE(to, from)                                      \
	{                                                   \
		BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0 \
	}
#define SET(to, value)                                     \
	{                                                  \
		BPF_ALU | BPF_MOV | BPF_K, to, 0, 0, value \
	}
#define MAP(to, fd)                                                  \
	{ BPF_LD | BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_FD, 0, fd }, \
	{                                                            \
		0                                                    \
	}
#define CALL(helper)                                           \
	{                                                      \
		BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper \
	}

enum {
	CURRENT_CPU = -1
};

static void must(bool done, const TallyError *error)
{
	if (!done)
		g_error("%s", error->message);
}

static int load_program(int counters, int outputs)
{
	const struct bpf_insn code[] = {
		MOVE(6, 1),
		MAP(1, counters),
		SET(2, CURRENT_CPU),
		CALL(perf_event_read),
		{ BPF_STX | BPF_MEM | BPF_DW, 10, 0, -8, 0 },
		MOVE(1, 6),
		MAP(2, outputs),
		SET(3, CURRENT_CPU),
		MOVE(4, 10),
		{ BPF_ALU64 | BPF_ADD, 4, 0, 0, -8 },
		SET(5, 8),
		CALL(perf_event_output),
		SET(0, 0),
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	return bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, "relay", "Dual MIT/GPL", code,
			     G_N_ELEMENTS(code), NULL);
}

static TallyCounterSet *open_set(const char *text)
{
	TallyError error;
	g_autoptr(TallyEvent) event = tally_event_parse(text, NULL, &error);
	must(event, &error);
	struct perf_event_attr attr;
	tally_event_attr(event, 0, &attr, sizeof attr);
	attr.sample_type = PERF_SAMPLE_RAW;
	TallyCounterSetOptions self = { sizeof self, &(pid_t){ getpid() }, .thread_count = 1 };
	TallyCounterSet *set = tally_counter_set_open(&attr, &self, &error);
	must(set, &error);
	return set;
}

static int store(TallyCounterSet *set)
{
	int map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, 4, 4, TALLY_MAX_CPUS, NULL);
	TallyError error;
	must(tally_counter_set_store(set, map, &error), &error);
	return map;
}

int main(void)
{
	int cpu = sched_getcpu();
	cpu_set_t only = { 0 };
	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof only, &only);

	volatile long counted, trigger;
	g_autofree char *counted_text = g_strdup_printf("mem:%p/8:w:u", (void *)&counted);
	g_autofree char *trigger_text = g_strdup_printf("mem:%p/8:w/period=1/u", (void *)&trigger);
	g_autoptr(TallyCounterSet) counters = open_set(counted_text);
	g_autoptr(TallyCounterSet) triggers = open_set(trigger_text);
	g_autoptr(TallyCounterSet) outputs = open_set("bpf-output/period=1/");
	TallyError error;
	must(tally_counter_set_open_rings(outputs, 4096, &error), &error);
	int program = load_program(store(counters), store(outputs));
	must(tally_counter_set_attach_bpf(triggers, program, &error), &error);

	for (int i = 1; i <= 30; i++) {
		counted = i;
		if (i % 10 == 0)
			trigger = i;
	}
	TallySample sample = { .size = sizeof sample };
	while (tally_ring_next_sample(tally_counter_set_ring(outputs, cpu), &sample)) {
		uint64_t value;
		memcpy(&value, sample.raw, sizeof value);
		printf("%" PRIu64 "\n", value);
	}
	return 0;
}
