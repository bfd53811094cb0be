#include "tools/cli/invoker.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

static bool read_id(const char *variable, guint64 *id, GError **error)
{
	if (g_ascii_string_to_unsigned(g_getenv(variable) ?: "", 10, 0, UINT_MAX - 1, id, NULL))
		return true;
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
		    "cannot tell who ran sudo: $%s is not a number", variable);
	return false;
}

static void add_account(Invoker *invoker, const struct passwd *account)
{
	invoker->name = g_strdup(account->pw_name);
	invoker->home = g_strdup(account->pw_dir);
	int count = NGROUPS_MAX;
	invoker->groups = g_new(gid_t, count);
	if (getgrouplist(invoker->name, invoker->gid, invoker->groups, &count) > 0)
		invoker->group_count = count;
}

bool invoker_find(Invoker **invoker, GError **error)
{
	*invoker = NULL;
	if (geteuid() != 0 || !g_getenv("SUDO_UID"))
		return true;
	guint64 uid, gid;
	if (!read_id("SUDO_UID", &uid, error) || !read_id("SUDO_GID", &gid, error))
		return false;
	if (uid == 0)
		return true;
	*invoker = g_new(Invoker, 1);
	**invoker = (Invoker){ .uid = uid, .gid = gid };
	const struct passwd *account = getpwuid(uid);
	if (account)
		add_account(*invoker, account);
	return true;
}

void invoker_free(Invoker *invoker)
{
	g_free(invoker->groups);
	g_free(invoker->name);
	g_free(invoker->home);
	g_free(invoker);
}

bool invoker_become(const Invoker *invoker)
{
	return !invoker || (setgroups(invoker->group_count, invoker->groups) == 0 &&
			    setresgid(invoker->gid, invoker->gid, invoker->gid) == 0 &&
			    setresuid(invoker->uid, invoker->uid, invoker->uid) == 0);
}
