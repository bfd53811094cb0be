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

struct WaitReasons {
	GHashTable *by_offset; /* in the kernel proper */
};

WaitReasons *wait_reasons_new(void)
{
	WaitReasons *reasons = g_new(WaitReasons, 1);
	reasons->by_offset = g_hash_table_new(NULL, NULL);
	return reasons;
}

void wait_reasons_free(WaitReasons *reasons)
{
	g_hash_table_unref(reasons->by_offset);
	g_free(reasons);
}

static WaitReason reason_of_frame(WaitReasons *reasons, Frame frame)
{
	uint64_t offset = frame.offset - frame.is_return;
	WaitReason reason =
		GPOINTER_TO_UINT(g_hash_table_lookup(reasons->by_offset, GSIZE_TO_POINTER(offset)));
	if (reason != WAIT_NONE)
		return reason;
	Function function;
	bool named = named_image_function(frame.image, offset, &function) && function.name;
	reason = named ? wait_reason_of_function(function.name) : WAIT_OTHER;
	g_hash_table_insert(reasons->by_offset, GSIZE_TO_POINTER(offset), GUINT_TO_POINTER(reason));
	return reason;
}

WaitReason wait_reasons_of_stack(WaitReasons *reasons, const Frame *frames, size_t depth)
{
	WaitReason reason = WAIT_OTHER;
	for (size_t i = 0; i < depth && reason == WAIT_OTHER; i++)
		if (frames[i].image->info.kind == IMAGE_KERNEL)
			reason = reason_of_frame(reasons, frames[i]);
	return reason;
}
