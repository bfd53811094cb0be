#include "daemon/collect/processes/process_user.h"

#include "daemon/collect/clock.h"

#include <glib.h>
#include <sys/stat.h>

/* A server gives up root soon after it starts. */
#define SHORTEST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (30 * SECOND)

ProcessUser process_user_inherit(const ProcessUser *user)
{
	ProcessUser inherited = { 0 };
	if (!g_str_equal(user->uid, "0"))
		g_strlcpy(inherited.uid, user->uid, sizeof inherited.uid);
	return inherited;
}

bool process_user_update(ProcessUser *user, const char *procfs, uint32_t pid)
{
	uint64_t now = clock_now();
	if (now < user->next_check)
		return false;
	user->first_check = user->first_check ?: now;
	user->next_check = now + CLAMP(now - user->first_check, SHORTEST_PAUSE, LONGEST_PAUSE);

	/*
	 * The directory, unlike its files, shows the true owner of a process that is not dumpable.
	 */
	g_autofree char *directory = g_strdup_printf("%s/%u", procfs, pid);
	struct stat status;
	if (stat(directory, &status) != 0)
		return false;
	ProcessUser before = *user;
	g_snprintf(user->uid, sizeof user->uid, "%u", status.st_uid);
	return !g_str_equal(before.uid, user->uid);
}
