/*
 * One sample as a writer takes it, and the things it refers to. Those are immutable and counted by
 * reference, from any thread; a writer knows them by address and defines each in the files it
 * needs.
 */
#pragma once

#include "libsample/image/image_info.h"
#include "libsample/store/reasons.h"

#include <glib.h>

enum {
	STACK_MAX_DEPTH = 2048
};

/* For a pid, tid or CPU that the source of the samples does not give. */
#define UNKNOWN_ID UINT32_MAX

typedef struct {
	ImageInfo info;
	void *owner; /* whatever the image's maker needs to find its functions */
	GDestroyNotify release_owner;
} Image;

/* Copies `info` and its path. */
Image *image_new(const ImageInfo *info, void *owner, GDestroyNotify release_owner);
Image *image_ref(Image *image);
void image_unref(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_unref)

/* One program run by one pid: an exec starts another Process. */
typedef struct Process {
	uint32_t pid;
	uint64_t start_time;  /* CLOCK_MONOTONIC, in ns */
	uint32_t exec_number; /* execs since the fork */
	struct Process *parent;
	const char *executable; /* NULL for a kernel thread, or when unknown */
	const char *arguments;	/* NULL unless the user asked to keep them */
	const char *comm; /* names a script that only starts others, and so is never sampled */
} Process;

/* Copies the strings of `facts`, and keeps a reference to its parent. */
Process *process_new(const Process *facts);
Process *process_ref(Process *process);
void process_unref(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_unref)

/* A thread for as long as it has one name and one cgroup. */
typedef struct {
	Process *process;
	uint32_t tid;
	const char *comm;
	const char *cgroup;    /* from the root of the hierarchy; NULL when unknown */
	const char *user;      /* a name, or else a uid; likewise */
	const char *host_name; /* what the host calls its pod or container; likewise */
	bool is_named;	       /* by thread_set_names() */
} Thread;

/* Copies the strings of `facts`, and keeps a reference to its process. */
Thread *thread_new(const Thread *facts);
/*
 * The only change that a Thread allows. Call it at most once, on the writer's thread, before the
 * writer has seen this Thread.
 */
void thread_set_names(Thread *thread, const char *user, const char *host_name);
Thread *thread_ref(Thread *thread);
void thread_unref(Thread *thread);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Thread, thread_unref)

typedef struct {
	Image *image;
	uint64_t offset : 63;
	uint64_t is_return : 1; /* the call lies just before it, so look up offset - 1 */
} Frame;

/* Why a thread was not running. These values are stored. */
typedef enum {
	WAIT_NONE = 0,
	WAIT_OTHER = 1,
	WAIT_FUTEX = 2,
	WAIT_SLEEP = 3,
	WAIT_DISK = 4,
	WAIT_SOCKET_OR_PIPE = 5,
	WAIT_RUN_QUEUE = 6,
	WAIT_CHILD = 7,
	WAIT_THROTTLED = 8, /* runnable, but its cgroup had used up its CPU time */
	WAIT_REASON_COUNT
} WaitReason;

typedef struct {
	uint64_t time; /* CLOCK_MONOTONIC, in ns; 0 when unknown */
	Thread *thread;
	uint32_t cpu;
	uint32_t counter; /* its index in the header */
	WaitReason wait;
	uint64_t count;	 /* samples; for off-cpu, waits that ended, so 0 for one still open */
	uint64_t weight; /* in the counter's unit */
	CutReason cut;	 /* CUT_NONE if the stack reached the thread's entry */
	bool estimated;	 /* as in StoredRow; set when a stored row is written again */
	size_t depth;
	const Frame *frames; /* the leaf first */

	/* The rest is for waits. */
	uint64_t duration;   /* the weight lies evenly over this many ns from `time`; may be 0 */
	uint32_t longest_ms; /* as StoredRow's */
	Thread *waker;	     /* likewise; NULL when unknown */
	size_t waker_depth;
	const Frame *waker_frames;
} Sample;

/* Whether the caller's reference to an Image, Process or Thread is the only one. */
bool reference_is_last(const void *object);
