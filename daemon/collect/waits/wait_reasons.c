#include "daemon/collect/waits/wait_reasons.h"

#include "daemon/collect/named_image.h"

#include <fnmatch.h>

static const struct {
	const char *pattern;
	WaitReason reason;
} functions[] = {
	{ "*futex*", WAIT_FUTEX },
	{ "*nanosleep*", WAIT_SLEEP },
	{ "*nsleep*", WAIT_SLEEP },
	{ "*sys_pause", WAIT_SLEEP },
	{ "*sigsuspend", WAIT_SLEEP },
	{ "*sigtimedwait", WAIT_SLEEP },
	{ "io_schedule*", WAIT_DISK },
	{ "*wait_for_completion_io*", WAIT_DISK },
	{ "folio_wait_*", WAIT_DISK },
	{ "wait_on_page_*", WAIT_DISK },
	{ "submit_bio*", WAIT_DISK },
	{ "balance_dirty_pages*", WAIT_DISK },
	{ "jbd2_*", WAIT_DISK },
	{ "*fsync*", WAIT_DISK },
	{ "*sync_file*", WAIT_DISK },
	{ "*pipe_read", WAIT_SOCKET_OR_PIPE },
	{ "*pipe_write", WAIT_SOCKET_OR_PIPE },
	{ "pipe_wait*", WAIT_SOCKET_OR_PIPE },
	{ "wait_for_partner", WAIT_SOCKET_OR_PIPE },
	{ "sock_*", WAIT_SOCKET_OR_PIPE },
	{ "sk_*", WAIT_SOCKET_OR_PIPE },
	{ "__skb_wait_*", WAIT_SOCKET_OR_PIPE },
	{ "unix_*", WAIT_SOCKET_OR_PIPE },
	{ "inet_*", WAIT_SOCKET_OR_PIPE },
	{ "tcp_*", WAIT_SOCKET_OR_PIPE },
	{ "ep_poll", WAIT_SOCKET_OR_PIPE },
	{ "*epoll_*wait*", WAIT_SOCKET_OR_PIPE },
	{ "do_sys_poll", WAIT_SOCKET_OR_PIPE },
	{ "poll_schedule_timeout*", WAIT_SOCKET_OR_PIPE },
	{ "do_select", WAIT_SOCKET_OR_PIPE },
	{ "do_wait", WAIT_CHILD },
	{ "kernel_wait*", WAIT_CHILD },
	{ "kernel_clone", WAIT_CHILD },
};

WaitReason wait_reason_of_function(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		if (fnmatch(functions[i].pattern, name, 0) == 0)
			return functions[i].reason;
	return WAIT_OTHER;
}

/* What a function says of a stack that wakes a thread. */
typedef enum {
	ROLE_NONE,
	ROLE_WAKES,
	ROLE_INTERRUPT,
	ROLE_THREAD_ENTRY, /* where the kernel's work for the running thread starts */
} WakerRole;

static const struct {
	const char *pattern;
	WakerRole role;
} roles[] = {
	{ "try_to_wake_up", ROLE_WAKES },	 { "*sysvec_*", ROLE_INTERRUPT },
	{ "*common_interrupt", ROLE_INTERRUPT }, { "*irq_exit*", ROLE_INTERRUPT },
	{ "el[01]_interrupt", ROLE_INTERRUPT },	 { "el[01]?_64_[fi][ir]q*", ROLE_INTERRUPT },
	{ "do_syscall_64", ROLE_THREAD_ENTRY },	 { "do_fast_syscall_32", ROLE_THREAD_ENTRY },
	{ "do_int80_*", ROLE_THREAD_ENTRY },	 { "el0_svc*", ROLE_THREAD_ENTRY },
	{ "kthread", ROLE_THREAD_ENTRY },	 { "ret_from_fork", ROLE_THREAD_ENTRY },
};

typedef struct {
	WaitReason reason;
	WakerRole role;
} Meaning;

struct WaitReasons {
	GHashTable *by_offset; /* of Meaning, in the kernel proper */
};

WaitReasons *wait_reasons_new(void)
{
	WaitReasons *reasons = g_new(WaitReasons, 1);
	reasons->by_offset = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return reasons;
}

void wait_reasons_free(WaitReasons *reasons)
{
	g_hash_table_unref(reasons->by_offset);
	g_free(reasons);
}

static Meaning meaning_of(WaitReasons *reasons, Frame frame)
{
	if (frame.image->info.kind != IMAGE_KERNEL)
		return (Meaning){ WAIT_OTHER, ROLE_NONE };
	uint64_t offset = frame.offset - frame.is_return;
	Meaning *meaning = g_hash_table_lookup(reasons->by_offset, GSIZE_TO_POINTER(offset));
	if (meaning)
		return *meaning;
	Function function;
	bool named = named_image_function(frame.image, offset, &function) && function.name;
	meaning = g_new(Meaning, 1);
	*meaning =
		(Meaning){ named ? wait_reason_of_function(function.name) : WAIT_OTHER, ROLE_NONE };
	for (size_t i = 0; named && !meaning->role && i < G_N_ELEMENTS(roles); i++)
		if (fnmatch(roles[i].pattern, function.name, 0) == 0)
			meaning->role = roles[i].role;
	g_hash_table_insert(reasons->by_offset, GSIZE_TO_POINTER(offset), meaning);
	return *meaning;
}

static bool is_in_kernel(Frame frame)
{
	return frame.image->info.kind == IMAGE_KERNEL || frame.image->info.kind == IMAGE_MODULE;
}

/*
 * How many frames to drop from a waker's leaf: all the kernel's if it has user frames, and else
 * those up to try_to_wake_up(). SIZE_MAX unless the stack shows that the thread itself, and not an
 * interrupt, did the waking.
 */
static size_t frames_that_wake(WaitReasons *reasons, const Frame *frames, size_t depth)
{
	size_t waking = 0, kernel_depth = 0;
	bool was_at_work = false;
	while (kernel_depth < depth && is_in_kernel(frames[kernel_depth])) {
		WakerRole role = meaning_of(reasons, frames[kernel_depth++]).role;
		if (role == ROLE_INTERRUPT)
			return SIZE_MAX;
		waking = role == ROLE_WAKES ? kernel_depth : waking;
		was_at_work |= role == ROLE_THREAD_ENTRY;
	}
	if (!was_at_work)
		return SIZE_MAX;
	return kernel_depth < depth ? kernel_depth : waking;
}

void wait_reasons_apply(WaitReasons *reasons, Sample *sample)
{
	for (size_t i = 0; i < sample->depth && sample->wait == WAIT_OTHER; i++)
		sample->wait = meaning_of(reasons, sample->frames[i]).reason;
	if (!sample->waker || sample->wait == WAIT_RUN_QUEUE)
		return;
	size_t skipped = frames_that_wake(reasons, sample->waker_frames, sample->waker_depth);
	if (skipped == SIZE_MAX) {
		sample->waker = NULL;
		return;
	}
	sample->waker_frames += skipped;
	sample->waker_depth -= skipped;
}
