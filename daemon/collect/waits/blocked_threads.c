#include "daemon/collect/waits/blocked_threads.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"
#include "daemon/collect/waits/wait_reasons.h"
#include "daemon/runtimes/thread_memory.h"

#include <inttypes.h>
#include <sys/uio.h>

enum {
	PIECE_SIZE = 4096,
	MAX_PIECES = 32,
};

/* The file `stack` takes privilege, and `wchan` names only the innermost function. */
static WaitReason read_reason(const char *procfs, uint32_t tid)
{
	g_autofree char *text = proc_file_read(procfs, tid, "stack");
	if (!text || !*text) {
		g_free(text);
		text = proc_file_read(procfs, tid, "wchan");
	}
	WaitReason reason = WAIT_OTHER;
	for (char *rest = text, *word; reason == WAIT_OTHER && (word = strsep(&rest, " +\n"));)
		reason = wait_reason_of_function(word);
	return reason;
}

/* The file `syscall` ends with the stack pointer and the pc, or says "running". */
static void read_registers(const char *procfs, BlockedThread *thread)
{
	g_autofree char *text = proc_file_read(procfs, thread->tid, "syscall");
	g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
	guint count = g_strv_length(words);
	if (count < 3)
		return;
	Registers *registers = &thread->registers;
	registers->values[machine_sp(HOST_MACHINE)] = g_ascii_strtoull(words[count - 2], NULL, 16);
	registers->known = 1U << machine_sp(HOST_MACHINE);
	registers->pc = g_ascii_strtoull(words[count - 1], NULL, 16);
}

/* A read stops at the first piece that is not mapped, and never splits one. */
static GBytes *read_stack(const BlockedThread *thread)
{
	struct iovec remote[MAX_PIECES + 1];
	uint64_t start = thread->registers.values[machine_sp(HOST_MACHINE)], address = start;
	for (size_t i = 0; i <= MAX_PIECES; i++) {
		size_t size = PIECE_SIZE - address % PIECE_SIZE;
		remote[i] = (struct iovec){ (void *)(uintptr_t)address, size };
		address += size;
	}
	struct iovec local = { g_malloc(address - start), address - start };
	ssize_t size = process_vm_readv((pid_t)thread->tid, &local, 1, remote, MAX_PIECES + 1, 0);
	size = MAX(size, 0);
	return g_bytes_new_take(g_realloc(local.iov_base, (size_t)size), (size_t)size);
}

static GBytes *read_trace(const BlockedThread *thread, const RuntimeTarget *target, TraceKeys keys)
{
	g_autoptr(ThreadMemory) memory = thread_memory_new();
	g_autoptr(UserTracer) tracer = user_tracer_new();
	/* No user has such an id, so its fingerprints are shared with no other thread's. */
	TraceRequest request = { .target = target, .keys = keys, .uid = ~thread->tid };
	request.registers = thread->registers;
	return thread_memory_open(memory, thread->tid, &request)
		       ? user_tracer_trace(tracer, &request)
		       : NULL;
}

/* The last number of the file `schedstat`, which a kernel may lack. */
static uint64_t read_runs(const char *procfs, uint32_t tid)
{
	g_autofree char *text = proc_file_read(procfs, tid, "schedstat");
	const char *last = text ? strrchr(text, ' ') : NULL;
	return last ? g_ascii_strtoull(last, NULL, 10) : 0;
}

void blocked_thread_clear(BlockedThread *thread)
{
	g_clear_pointer(&thread->stack, g_bytes_unref);
	g_clear_pointer(&thread->trace, g_bytes_unref);
}

bool blocked_thread_locate(const char *procfs, uint32_t pid, BlockedThread *thread)
{
	thread->runs = read_runs(procfs, thread->tid);
	g_autofree char *name = g_strdup_printf("task/%" PRIu32 "/stat", thread->tid);
	ProcStat stat;
	if (!proc_stat_read(procfs, pid, name, &stat) || strchr("RZX", stat.state))
		return false;
	thread->reason = read_reason(procfs, thread->tid);
	read_registers(procfs, thread);
	return true;
}

bool blocked_thread_read(const char *procfs, BlockedThread *thread, const RuntimeTarget *runtime,
			 TraceKeys keys)
{
	if (thread->registers.pc)
		thread->stack = read_stack(thread);
	if (thread->stack && runtime && thread->runs)
		thread->trace = read_trace(thread, runtime, keys);
	if (read_runs(procfs, thread->tid) == thread->runs)
		return true;
	blocked_thread_clear(thread);
	return false;
}

WaitStack *blocked_thread_stack(const BlockedThread *thread, const WaitSources *sources,
				RawSample raw)
{
	g_autofree UserStack *user = raw.user = g_new(UserStack, 1);
	user->depth = 0;
	g_autoptr(GBytes) trace = raw.trace =
		runtime_stacks_learn(sources->runtimes, thread->trace);
	raw.sample = (Sample){ .time = clock_now(), .cut = thread->stack ? CUT_NONE : CUT_UNKNOWN };
	raw.progress = thread->stack ? USER_WALKING : USER_TRUNCATED;
	if (thread->stack) {
		raw.walk =
			(Walk){ .registers = thread->registers,
				.machine = HOST_MACHINE,
				.stack_start = thread->registers.values[machine_sp(HOST_MACHINE)],
				.cut = CUT_NOT_MAPPED };
		raw.copy.bytes = g_bytes_get_data(thread->stack, &raw.copy.size);
	}
	return wait_stack_new(sources->resolver, &raw, thread->reason);
}
