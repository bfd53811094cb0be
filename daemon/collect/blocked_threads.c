#include "daemon/collect/blocked_threads.h"

#include "daemon/collect/proc_files.h"
#include "daemon/collect/wait_reasons.h"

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
