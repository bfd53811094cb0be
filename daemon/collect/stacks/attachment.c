#include "daemon/collect/stacks/attachment.h"

#include "daemon/runtimes/thread_memory.h"

#include <errno.h>

enum {
	/* A runtime is mapped a moment before it has filled in its tables. */
	MAX_ATTEMPTS = 32,
};

typedef struct {
	LiveProcess *process; /* only for finishing, like `original` */
	Interpreter *original;
	Interpreter copy;
	uint32_t pid;
	int error;
	AttachmentEnded *ended;
	void *context;
} Attachment;

static void run_attachment(void *data)
{
	Attachment *job = data;
	g_autoptr(ThreadMemory) memory = thread_memory_new();
	RemoteMemory remote = thread_memory_of(memory, job->pid);
	errno = 0;
	job->copy.is_attached = runtime_get(job->copy.target.runtime)->attach(&remote, &job->copy);
	job->error = !job->copy.is_attached && errno == EPERM ? EPERM : 0;
}

static void finish_attachment(void *data)
{
	g_autofree Attachment *job = data;
	*job->original = job->copy;
	if (job->process->interpreter == job->original)
		job->ended(job->context, job->process, job->error);
	g_rc_box_release(job->original);
	live_process_unref(job->process);
}

void attachment_start(Loader *loader, LiveProcess *process, AttachmentEnded *ended, void *context)
{
	static const JobKind kind = { run_attachment, finish_attachment };
	Interpreter *interpreter = process->interpreter;
	if (interpreter->is_attached || interpreter->is_attaching || process->ended ||
	    interpreter->attempts >= MAX_ATTEMPTS)
		return;
	interpreter->attempts++;
	Attachment job = { .process = live_process_ref(process),
			   .original = g_rc_box_acquire(interpreter),
			   .copy = *interpreter,
			   .pid = process->facts.pid,
			   .ended = ended,
			   .context = context };
	interpreter->is_attaching = true;
	loader_submit(loader, &kind, g_memdup2(&job, sizeof job));
}
