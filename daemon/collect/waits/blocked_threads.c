#include "daemon/collect/waits/blocked_threads.h"

#include "daemon/collect/proc_files.h"
#include "daemon/collect/waits/wait_reasons.h"
#include "daemon/runtimes/thread_memory.h"

#include <inttypes.h>
#include <sys/uio.h>

enum {
	PIECE_SIZE = 4096,
	MAX_PIECES = 32,
	BATCH_BYTES = 512 << 10,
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

/* The file `syscall` ends with the two registers, or says "running". */
static bool read_registers(const char *procfs, BlockedThread *thread)
{
	g_autofree char *text = proc_file_read(procfs, thread->tid, "syscall");
	g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
	guint count = g_strv_length(words);
	if (count < 3)
		return false;
	thread->stack_pointer = g_ascii_strtoull(words[count - 2], NULL, 16);
	thread->program_counter = g_ascii_strtoull(words[count - 1], NULL, 16);
	return thread->program_counter != 0;
}

/* A read stops at the first piece that is not mapped, and never splits one. */
static GBytes *read_stack(const BlockedThread *thread)
{
	struct iovec remote[MAX_PIECES + 1];
	uint64_t address = thread->stack_pointer;
	for (size_t i = 0; i <= MAX_PIECES; i++) {
		size_t size = PIECE_SIZE - address % PIECE_SIZE;
		remote[i] = (struct iovec){ (void *)(uintptr_t)address, size };
		address += size;
	}
	struct iovec local = { g_malloc(address - thread->stack_pointer),
			       address - thread->stack_pointer };
	ssize_t size = process_vm_readv((pid_t)thread->tid, &local, 1, remote, MAX_PIECES + 1, 0);
	size = MAX(size, 0);
	return g_bytes_new_take(g_realloc(local.iov_base, (size_t)size), (size_t)size);
}

static void clear_thread(void *thread)
{
	g_bytes_unref(((BlockedThread *)thread)->stack);
	g_bytes_unref(((BlockedThread *)thread)->trace);
}

GArray *blocked_threads_read(const char *procfs, uint32_t pid, GArray *tids)
{
	GArray *threads = g_array_new(FALSE, FALSE, sizeof(BlockedThread));
	g_array_set_clear_func(threads, clear_thread);
	for (size_t bytes = 0; tids->len && bytes < BATCH_BYTES;) {
		BlockedThread thread = { .tid = g_array_index(tids, uint32_t, tids->len - 1) };
		g_array_set_size(tids, tids->len - 1);
		g_autofree char *name = g_strdup_printf("task/%" PRIu32 "/stat", thread.tid);
		ProcStat stat;
		if (!proc_stat_read(procfs, pid, name, &stat) || strchr("RZX", stat.state))
			continue;
		thread.reason = read_reason(procfs, thread.tid);
		if (read_registers(procfs, &thread)) {
			thread.stack = read_stack(&thread);
			bytes += g_bytes_get_size(thread.stack);
		}
		g_array_append_val(threads, thread);
	}
	return threads;
}

void blocked_thread_trace(const char *procfs, BlockedThread *thread, const RuntimeTarget *target,
			  TraceKeys keys)
{
	g_autoptr(ThreadMemory) memory = thread_memory_new();
	g_autoptr(UserTracer) tracer = user_tracer_new();
	/* No user has such an id, so its fingerprints are shared with no other thread's. */
	TraceRequest request = { .target = target, .keys = keys, .uid = ~thread->tid };
	request.registers.pc = thread->program_counter;
	request.registers.values[machine_sp(HOST_MACHINE)] = thread->stack_pointer;
	request.registers.known = 1U << machine_sp(HOST_MACHINE);
	/* That file counts the times that the thread has run. */
	g_autofree char *before = proc_file_read(procfs, thread->tid, "schedstat");
	BlockedThread now = { .tid = thread->tid };
	if (!thread->stack || !read_registers(procfs, &now) ||
	    now.stack_pointer != thread->stack_pointer ||
	    now.program_counter != thread->program_counter ||
	    !thread_memory_open(memory, thread->tid, &request))
		return;
	g_autoptr(GBytes) trace = user_tracer_trace(tracer, &request);
	g_autofree char *after = proc_file_read(procfs, thread->tid, "schedstat");
	if (before && g_strcmp0(before, after) == 0)
		thread->trace = g_steal_pointer(&trace);
}
