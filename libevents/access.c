#include "libevents/access.h"

#include "libevents/internal/sized.h"
#include "libevents/internal/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static long read_setting(const char *name, long fallback)
{
	char path[128], text[32];
	TEXT_SET(path, "/proc/sys/kernel/%s", name);
	return text_read_file(AT_FDCWD, path, text, sizeof text) ? strtol(text, NULL, 10)
								 : fallback;
}

/* Only the first namespace maps every id to itself. */
static bool in_user_namespace(void)
{
	char map[128];
	return text_read_file(AT_FDCWD, "/proc/self/uid_map", map, sizeof map) &&
	       !strstr(map, " 0 4294967295");
}

static uint64_t effective_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3] = { 0 };
	syscall(SYS_capget, &header, words);
	return words[0].effective | (uint64_t)words[1].effective << 32;
}

/*
 * Whether perf_event_open reaches the kernel. That refuses unknown flags with EINVAL before it
 * looks at privileges, so any other answer comes from a filter or a kernel without the call.
 */
static bool system_call_answers(void)
{
	return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno == EINVAL;
}

static uint64_t lockable_bytes(const TallyAccess *access)
{
	if (access->paranoid < 0 || (access->capabilities >> CAP_IPC_LOCK & 1) ||
	    access->memlock_limit == RLIM_INFINITY)
		return UINT64_MAX;
	uint64_t per_cpu = read_setting("perf_event_mlock_kb", 516) * 1024;
	return per_cpu * sysconf(_SC_NPROCESSORS_ONLN) + access->memlock_limit;
}

void tally_access_read(TallyAccess *access)
{
	struct rlimit memlock, descriptors;
	getrlimit(RLIMIT_MEMLOCK, &memlock);
	getrlimit(RLIMIT_NOFILE, &descriptors);
	bool answers = system_call_answers();
	TallyAccess found = {
		.has_perf_events = answers || read_setting("perf_event_mlock_kb", -1) >= 0,
		.paranoid = (int)read_setting("perf_event_paranoid", 2),
		.max_sample_rate = read_setting("perf_event_max_sample_rate", 100000),
		.in_user_namespace = in_user_namespace(),
		.memlock_limit = memlock.rlim_cur,
		.descriptor_limit = descriptors.rlim_cur,
		.descriptor_hard_limit = descriptors.rlim_max,
	};
	found.capabilities = found.in_user_namespace ? 0 : effective_capabilities();
	found.blocked_by_seccomp = !answers && found.has_perf_events && prctl(PR_GET_SECCOMP) != 0;
	found.ring_bytes = lockable_bytes(&found);
	sized_write(access, &found, sizeof found);
}

void tally_access_raise_descriptor_limit(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}
