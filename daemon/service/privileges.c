#include "daemon/service/privileges.h"

#include "libevents/access.h"
#include "libsample/store/error.h"
#include "libsample/store/session.h"

#include <grp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BIT(capability) (UINT64_C(1) << (capability))

/* Counters are opened again when a CPU comes online, and when the settings change. */
#define FOR_COUNTERS (BIT(CAP_PERFMON) | BIT(CAP_BPF) | BIT(CAP_IPC_LOCK))
/* The mappings and files of other users' processes, deleted ones too, and the kernel's symbols. */
#define FOR_NAMES                                                                       \
	(BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH) | BIT(CAP_CHECKPOINT_RESTORE) | \
	 BIT(CAP_SYSLOG))

static bool counters_need_admin(const Header *header)
{
	TallyAccess access = { .size = sizeof access };
	tally_access_read(&access);
	/* Debian's and Ubuntu's kernels have levels at which CAP_PERFMON is not enough. */
	bool needed = access.paranoid > 2 || !(access.capabilities & BIT(CAP_PERFMON));
	for (size_t i = 0; i < header->counter_count; i++)
		needed |= g_strcmp0(header->counters[i].pmu, "uprobe") == 0 ||
			  g_strcmp0(header->counters[i].pmu, "kprobe") == 0 ||
			  g_strcmp0(header->counters[i].pmu, "breakpoint") == 0;
	return needed;
}

static uint64_t needed_capabilities(const Header *header, const char *directory)
{
	struct stat status;
	bool own_directory = stat(directory, &status) == 0 && status.st_uid == geteuid();
	return FOR_COUNTERS | FOR_NAMES | (counters_need_admin(header) ? BIT(CAP_SYS_ADMIN) : 0) |
	       (own_directory ? 0 : BIT(CAP_DAC_OVERRIDE));
}

bool privileges_drop(const Header *header, const char *directory, GError **error)
{
	/* A member may give its files to the group without CAP_CHOWN. */
	const struct group *group = getgrnam(DAEMON_GROUP);
	if (group && geteuid() == 0)
		setgroups(1, &group->gr_gid);

	uint64_t needed = needed_capabilities(header, directory);
	cap_t held = cap_get_proc();
	for (cap_value_t capability = 0; held && capability < cap_max_bits(); capability++) {
		if (needed & BIT(capability))
			continue;
		/* It takes CAP_SETPCAP; without that, PR_SET_NO_NEW_PRIVS has the same effect. */
		cap_drop_bound(capability);
		cap_set_flag(held, CAP_EFFECTIVE, 1, &capability, CAP_CLEAR);
		cap_set_flag(held, CAP_PERMITTED, 1, &capability, CAP_CLEAR);
	}
	bool dropped = held && cap_clear_flag(held, CAP_INHERITABLE) == 0 &&
		       cap_set_proc(held) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
	if (!dropped)
		store_fail(error, "give up", "capabilities");
	cap_free(held);
	return dropped;
}
