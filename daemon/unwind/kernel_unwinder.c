#include "daemon/unwind/kernel_unwinder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef HAVE_BPF
#include <bpf/libbpf.h>

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "daemon/unwind/unwinder.bpf.inc"
};
static const uint8_t walks[] __attribute__((aligned(8))) = {
#include "daemon/unwind/runtime_walks.bpf.inc"
};
#endif

enum {
	/* Waking us costs more than handing over a stack, so one wakeup serves several misses. */
	SAMPLES_PER_WAKEUP = 16,
	SHORTEST_QUIET_TIME = 2 * 1000 * 1000,
	LONGEST_QUIET_TIME = 250 * 1000 * 1000,
};

struct KernelUnwinder {
	BpfPrograms programs;
	struct ring_buffer *doorbell;
	int program_fd, output_fd, doorbell_fd;
	SharedMemory *shared;
	/* The shared quiet_time goes back to this when a miss teaches new mappings. */
	uint64_t quiet_time;
	uint32_t tried_runtimes, refused_runtimes;
	uint8_t stack[SPILL_MAX_CHUNKS][STACK_CHUNK];
};

bool kernel_may_deadlock(const char *release, const char *version)
{
	/* Debian's release counts its own ABIs, and the version has the real number. */
	const char *debian = strstr(version, "Debian ");
	unsigned major = 0, minor = 0, patch = 0;
	sscanf(debian ? debian + strlen("Debian ") : release, "%u.%u.%u", &major, &minor, &patch);
	if (major == 6 && minor == 1)
		return patch < 37;
	return (major == 5 && minor >= 19) || (major == 6 && minor < 4);
}

#ifdef HAVE_BPF

static const char *reason_for(int number)
{
	if (number == EPERM)
		return "it needs root, or CAP_BPF and CAP_PERFMON";
	if (number == ENOSYS)
		return "the kernel was built without BPF";
	/* bpf_loop() came in 5.17 and map values above 4 MiB in 6.0, which may deadlock. */
	if (number == E2BIG ||
	    libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_loop, NULL) == 0)
		return "it needs Linux 6.4 or later, or 6.1 from 6.1.37 on";
	if (access("/sys/kernel/btf/vmlinux", F_OK) != 0)
		return "it needs a kernel built with CONFIG_DEBUG_INFO_BTF";
	return g_strerror(number);
}

static int ignore_doorbell_record(void *context, void *data, size_t size)
{
	(void)context, (void)data, (void)size;
	return 0;
}

static bool size_workspaces(const BpfPrograms *programs)
{
	int cpus = libbpf_num_possible_cpus();
	return cpus > 0 && bpf_programs_size_map(programs, "tally_work", cpus) &&
	       bpf_programs_size_map(programs, "tally_traces", cpus);
}

/* Keeps all perf_event programs from loading but the one called `name`, which may be NULL. */
static struct bpf_program *choose_program(struct bpf_object *object, const char *name)
{
	struct bpf_program *chosen = NULL;
	for (struct bpf_program *next = NULL; (next = bpf_object__next_program(object, next));)
		if (g_strcmp0(bpf_program__name(next), name) == 0)
			chosen = next;
		else if (bpf_program__type(next) == BPF_PROG_TYPE_PERF_EVENT)
			bpf_program__set_autoload(next, false);
	return chosen;
}

static bool share_map(const KernelUnwinder *unwinder, struct bpf_map *map)
{
	return !bpf_map__reuse_fd(map,
				  bpf_programs_map_fd(&unwinder->programs, bpf_map__name(map)));
}

bool kernel_unwinder_share(const KernelUnwinder *unwinder, const BpfPrograms *programs)
{
	struct bpf_object *object = programs->object;
	const char *const names[] = { "tally_shared", "tally_doorbell" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (!share_map(unwinder, bpf_object__find_map_by_name(object, names[i])))
			return false;
	choose_program(object, NULL);
	return size_workspaces(programs);
}

static bool load_walk(const KernelUnwinder *unwinder, struct bpf_object *object, uint32_t runtime)
{
#define PROGRAM_NAME(id, name) [id] = "tally_" #name,
	static const char *const names[] = { FOR_EACH_RUNTIME(PROGRAM_NAME) };
	const struct bpf_program *chosen = choose_program(object, names[runtime]);
	for (struct bpf_map *map = NULL; (map = bpf_object__next_map(object, map));)
		if (!bpf_map__is_internal(map) && !share_map(unwinder, map))
			return false;
	if (bpf_object__load(object))
		return false;
	int fd = bpf_program__fd(chosen);
	return !bpf_map__update_elem(bpf_object__find_map_by_name(object, "tally_programs"),
				     &runtime, sizeof runtime, &fd, sizeof fd, BPF_ANY);
}

bool kernel_unwinder_add_runtime(KernelUnwinder *unwinder, RuntimeId runtime)
{
	if (unwinder->tried_runtimes & 1U << runtime)
		return !(unwinder->refused_runtimes & 1U << runtime);
	unwinder->tried_runtimes |= 1U << runtime;
	BpfPrograms programs = { 0 };
	bool loaded = bpf_programs_open(&programs, walks, sizeof walks) &&
		      load_walk(unwinder, programs.object, runtime);
	bpf_programs_close(&programs);
	unwinder->refused_runtimes |= (uint32_t)!loaded << runtime;
	return loaded;
}

/* False with errno set. */
static bool load(KernelUnwinder *unwinder)
{
	BpfPrograms *programs = &unwinder->programs;
	if (!bpf_programs_open(programs, program, sizeof program) || !size_workspaces(programs) ||
	    !bpf_programs_size_map(programs, "tally_doorbell", getpagesize()) ||
	    bpf_object__load(programs->object))
		return false;
	unwinder->program_fd = bpf_programs_fd(programs, "tally_unwind");
	unwinder->output_fd = bpf_programs_map_fd(programs, "tally_output");
	unwinder->doorbell_fd = bpf_programs_map_fd(programs, "tally_doorbell");
	unwinder->shared = bpf_programs_share(programs, "tally_shared", sizeof(SharedMemory));
	if (!unwinder->shared)
		return false;
	unwinder->doorbell =
		ring_buffer__new(unwinder->doorbell_fd, ignore_doorbell_record, NULL, NULL);
	return unwinder->doorbell;
}

KernelUnwinder *kernel_unwinder_load(const KernelUnwinderOptions *options, GError **error)
{
	struct utsname kernel;
	uname(&kernel);
	if (kernel_may_deadlock(kernel.release, kernel.version)) {
		g_set_error_literal(
			error, G_FILE_ERROR, G_FILE_ERROR_NOSYS,
			"it could hang this kernel, which Linux 6.1.37 and 6.4 put right");
		return NULL;
	}
	g_autoptr(KernelUnwinder) unwinder = g_new0(KernelUnwinder, 1);
	if (!load(unwinder)) {
		int number = errno;
		g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(number),
				    reason_for(number));
		return NULL;
	}
	unwinder->shared->by_frame_pointers = options->by_frame_pointers;
	unwinder->quiet_time = CLAMP(SAMPLES_PER_WAKEUP * options->sample_interval,
				     SHORTEST_QUIET_TIME, LONGEST_QUIET_TIME);
	kernel_unwinder_note_new_mappings(unwinder);
	return g_steal_pointer(&unwinder);
}

#else

bool kernel_unwinder_add_runtime(KernelUnwinder *unwinder G_GNUC_UNUSED,
				 RuntimeId runtime G_GNUC_UNUSED)
{
	return false;
}

KernelUnwinder *kernel_unwinder_load(const KernelUnwinderOptions *options G_GNUC_UNUSED,
				     GError **error)
{
	g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_NOSYS, "tally was built without BPF");
	return NULL;
}

#endif

void kernel_unwinder_free(KernelUnwinder *unwinder)
{
	if (!unwinder)
		return;
#ifdef HAVE_BPF
	ring_buffer__free(unwinder->doorbell);
#endif
	bpf_programs_close(&unwinder->programs);
	g_free(unwinder);
}

int kernel_unwinder_program_fd(const KernelUnwinder *unwinder)
{
	return unwinder->program_fd;
}

int kernel_unwinder_output_fd(const KernelUnwinder *unwinder)
{
	return unwinder->output_fd;
}

uint64_t kernel_unwinder_run_time(const KernelUnwinder *unwinder)
{
	return unwinder->shared->run_time;
}

int kernel_unwinder_doorbell_fd(const KernelUnwinder *unwinder)
{
	return unwinder->doorbell_fd;
}

void kernel_unwinder_answer_doorbell(KernelUnwinder *unwinder)
{
	SharedMemory *shared = unwinder->shared;
	shared->quiet_time = MIN(shared->quiet_time + shared->quiet_time / 4, LONGEST_QUIET_TIME);
#ifdef HAVE_BPF
	ring_buffer__consume(unwinder->doorbell);
#endif
}

void kernel_unwinder_note_new_mappings(KernelUnwinder *unwinder)
{
	unwinder->shared->quiet_time = unwinder->quiet_time;
}

Arena *kernel_unwinder_arena(KernelUnwinder *unwinder)
{
	return &unwinder->shared->arena;
}

TraceKeys *kernel_unwinder_trace_keys(KernelUnwinder *unwinder)
{
	return &unwinder->shared->trace_keys;
}

void kernel_unwinder_resume(KernelUnwinder *unwinder, const KernelMiss *miss, Walk *walk,
			    StackCopy *copy)
{
	SharedMemory *shared = unwinder->shared;
	size_t chunks = MIN(miss->spill_chunks, SPILL_MAX_CHUNKS);
	for (size_t i = 0; i < chunks; i++)
		memcpy(unwinder->stack[i],
		       shared->spills[(miss->spill_position + i) % SPILL_RING_CHUNKS], STACK_CHUNK);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	uint64_t head = __atomic_load_n(&shared->spill_head, __ATOMIC_RELAXED);
	bool intact = head - miss->spill_position <= SPILL_RING_CHUNKS;
	shared->spill_tail = miss->spill_position + chunks;
	*copy = (StackCopy){ .bytes = unwinder->stack, .size = intact ? chunks * STACK_CHUNK : 0 };
	if (!copy->size)
		copy->end = chunks ? CUT_HANDOVER_LOST : CUT_STACK_UNREADABLE;
	G_STATIC_ASSERT(sizeof copy->holes == sizeof miss->spill_holes);
	memcpy(copy->holes, miss->spill_holes, sizeof copy->holes);

	uint64_t sp = miss->registers.values[machine_sp(HOST_MACHINE)];
	*walk = (Walk){ .registers = miss->registers,
			.may_lack_caller = miss->may_lack_caller,
			.machine = HOST_MACHINE,
			.stack_start = sp - sp % STACK_CHUNK,
			.cut = miss->cut };
}
