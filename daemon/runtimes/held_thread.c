#include "daemon/runtimes/held_thread.h"

#include "daemon/runtimes/thread_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/*
	 * The most ns from a sample to our waking. A virtual machine spends up to 100 us in the
	 * kernel.
	 */
	LONGEST_DELAY = 250 * 1000,
	COMPARED_STACK = 1024,
	/* The CPU's field in /proc/PID/stat, counted from the field after the name. */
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

/* A thread's files in /proc, each -1 where it cannot be opened. */
typedef struct {
	int stat, schedstat;
} ThreadFiles;

static int open_thread_file(const HeldThreadReader *reader, const TallySample *sample,
			    const char *name)
{
	g_autofree char *path =
		g_strdup_printf("%s/%u/task/%u/%s", reader->procfs, sample->pid, sample->tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static void close_files(ThreadFiles *files)
{
	if (files->stat >= 0)
		close(files->stat);
	if (files->schedstat >= 0)
		close(files->schedstat);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadFiles, close_files)

/* The CPU that the thread last ran on, or waits for; -1 when unknown. */
static int read_processor(const ThreadFiles *files)
{
	char text[1024];
	ssize_t size = pread(files->stat, text, sizeof text - 1, 0);
	text[MAX(size, 0)] = '\0';
	const char *field = strrchr(text, ')');
	for (int i = 0; field && i < PROCESSOR_FIELD; i++)
		field = strchr(field + 1, ' ');
	return field ? (int)g_ascii_strtoll(field, NULL, 10) : -1;
}

/* How often the thread has been given a CPU; 0 where the kernel does not count that. */
static uint64_t read_runs(const ThreadFiles *files)
{
	char text[80];
	ssize_t size = pread(files->schedstat, text, sizeof text - 1, 0);
	text[MAX(size, 0)] = '\0';
	const char *last = strrchr(text, ' ');
	return last ? g_ascii_strtoull(last, NULL, 10) : 0;
}

/*
 * Finds the user whose seed the fingerprints get, so that no user can forge another's: see Tracer.
 */
static bool find_owner(const ThreadFiles *files, const TallySample *sample, uint32_t *owner)
{
	struct stat status;
	if (fstat(files->stat, &status) != 0)
		return false;
	/* Any process can have its files shown as root's, so each of those gets its own seed. */
	*owner = status.st_uid ?: ~sample->pid;
	return true;
}

/*
 * Whether the thread has not run while it was read. One that waits for this CPU is not running
 * while we are, but only its count of runs shows that it has not been to another CPU and back.
 */
static bool stood_still(const HeldThreadReader *reader, const TallySample *sample,
			const ThreadFiles *files, uint64_t runs)
{
	return runs ? read_runs(files) == runs
		    : read_processor(files) == (int)sample->cpu &&
			       own_switches() == reader->switches;
}

/* Whether the top of the thread's stack is still as it was in the sample. */
static bool has_same_top(HeldThreadReader *reader, const TallySample *sample, TraceRequest *request,
			 int *error)
{
	uint8_t top[COMPARED_STACK];
	size_t size = MIN(sample->stack_size, sizeof top);
	uint64_t address = request->registers.values[machine_sp(HOST_MACHINE)];
	if (thread_memory_open(reader->memory, sample->tid, request) &&
	    remote_read(&request->memory, top, size, address))
		return memcmp(top, sample->stack, size) == 0;
	if (errno == EPERM || errno == ENOTSUP)
		*error = errno;
	return false;
}

GBytes *held_thread_reader_trace(HeldThreadReader *reader, const TallySample *sample,
				 const Registers *registers, const RuntimeTarget *target,
				 TraceKeys keys, int *error)
{
	if (!sample->stack_size || reader->woken_at + 1000 - sample->time > LONGEST_DELAY ||
	    sched_getcpu() != (int)sample->cpu)
		return NULL;
	g_auto(ThreadFiles) files = { open_thread_file(reader, sample, "stat"),
				      open_thread_file(reader, sample, "schedstat") };
	uint64_t runs = read_runs(&files);
	TraceRequest request = { .target = target, .keys = keys, .registers = *registers };
	if (read_processor(&files) != (int)sample->cpu || own_switches() != reader->switches ||
	    !has_same_top(reader, sample, &request, error) ||
	    !find_owner(&files, sample, &request.uid))
		return NULL;
	GBytes *trace = user_tracer_trace(reader->tracer, &request);
	if (trace && !stood_still(reader, sample, &files, runs)) {
		user_tracer_discard_last(reader->tracer);
		g_clear_pointer(&trace, g_bytes_unref);
	}
	return trace;
}
