#include "daemon/runtimes/held_thread.h"

#include "daemon/runtimes/thread_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* How long the thread may have gone on after its sample, in ns. */
	LONGEST_DELAY = 100 * 1000,
	COMPARED_STACK = 1024,
	/* In /proc/PID/stat, counted from the one after the name. */
	PROCESSOR_FIELD = 37,
};

struct HeldThreadReader {
	char *procfs;
	UserTracer *tracer;
	ThreadMemory *memory;
	long switches;
	uint64_t woken_at;
};

HeldThreadReader *held_thread_reader_new(const char *procfs)
{
	HeldThreadReader *reader = g_new0(HeldThreadReader, 1);
	reader->procfs = g_strdup(procfs);
	reader->tracer = user_tracer_new();
	reader->memory = thread_memory_new();
	return reader;
}

void held_thread_reader_free(HeldThreadReader *reader)
{
	thread_memory_free(reader->memory);
	user_tracer_free(reader->tracer);
	g_free(reader->procfs);
	g_free(reader);
}

static long own_switches(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

void held_thread_reader_begin(HeldThreadReader *reader)
{
	reader->switches = own_switches();
	reader->woken_at = (uint64_t)g_get_monotonic_time() * 1000;
}

/* The CPU that the thread last ran on, or waits for; -1 when unknown. */
static int processor_in(int stat)
{
	char text[1024];
	ssize_t size = read(stat, text, sizeof text - 1);
	text[MAX(size, 0)] = '\0';
	const char *field = strrchr(text, ')');
	for (int i = 0; field && i < PROCESSOR_FIELD; i++)
		field = strchr(field + 1, ' ');
	return field ? (int)g_ascii_strtoll(field, NULL, 10) : -1;
}

/* Those who forge fingerprints must not share a seed with others: see Tracer. */
static bool find_owner(int stat, const TallySample *sample, uint32_t *owner)
{
	struct stat status;
	if (fstat(stat, &status) != 0)
		return false;
	/* Any process can have its files shown as root's. */
	*owner = status.st_uid ?: ~sample->pid;
	return true;
}

/*
 * The thread left this CPU soon after its sample, with its innermost native frames as they were.
 * It has not come back, since we have not left, and it has not gone to another.
 */
static bool stood_still(const HeldThreadReader *reader, const TallySample *sample, int stat)
{
	return processor_in(stat) == (int)sample->cpu && own_switches() == reader->switches;
}

static GBytes *trace_if_still(HeldThreadReader *reader, const TallySample *sample,
			      TraceRequest *request)
{
	g_autofree char *path =
		g_strdup_printf("%s/%u/task/%u/stat", reader->procfs, sample->pid, sample->tid);
	int stat = open(path, O_RDONLY | O_CLOEXEC);
	if (stat < 0)
		return NULL;
	GBytes *trace = find_owner(stat, sample, &request->uid)
				? user_tracer_trace(reader->tracer, request)
				: NULL;
	if (trace && !stood_still(reader, sample, stat)) {
		user_tracer_take_back(reader->tracer);
		g_clear_pointer(&trace, g_bytes_unref);
	}
	close(stat);
	return trace;
}

GBytes *held_thread_reader_trace(HeldThreadReader *reader, const TallySample *sample,
				 const Registers *registers, const RuntimeTarget *target,
				 TraceKeys keys, int *error)
{
	uint8_t top[COMPARED_STACK];
	size_t size = MIN(sample->stack_size, sizeof top);
	if (!size || reader->woken_at + 1000 - sample->time > LONGEST_DELAY ||
	    sched_getcpu() != (int)sample->cpu)
		return NULL;
	TraceRequest request = { .target = target, .keys = keys, .registers = *registers };
	if (!thread_memory_open(reader->memory, sample->tid, &request) ||
	    !remote_read(&request.memory, top, size, registers->values[machine_sp(HOST_MACHINE)])) {
		if (errno == EPERM || errno == ENOTSUP)
			*error = errno;
		return NULL;
	}
	return memcmp(top, sample->stack, size) == 0 ? trace_if_still(reader, sample, &request)
						     : NULL;
}
