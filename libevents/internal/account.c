#include "libevents/internal/account.h"

#include "libevents/internal/failure.h"
#include "libevents/internal/text.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Account {
	uid_t uid;
	gid_t gid;
	int group_count;
	gid_t groups[NGROUPS_MAX];
	char variables[3][PATH_MAX];
	char *environment[];
};

static bool is_replaced(const Account *account, const char *variable)
{
	for (size_t i = 0; i < COUNT_OF(account->variables); i++) {
		const char *ours = account->variables[i];
		if (strncmp(variable, ours, strcspn(ours, "=") + 1) == 0)
			return true;
	}
	return false;
}

static void fill_environment(Account *account, const struct passwd *entry)
{
	TEXT_SET(account->variables[0], "HOME=%s", entry->pw_dir);
	TEXT_SET(account->variables[1], "USER=%s", entry->pw_name);
	TEXT_SET(account->variables[2], "LOGNAME=%s", entry->pw_name);
	char **next = account->environment;
	for (size_t i = 0; i < COUNT_OF(account->variables); i++)
		*next++ = account->variables[i];
	for (char **variable = environ; *variable; variable++)
		if (!is_replaced(account, *variable))
			*next++ = *variable;
}

Account *account_find(const char *user, TallyError *error)
{
	struct passwd storage, *entry = NULL;
	char strings[4 * PATH_MAX];
	uint64_t uid;
	getpwnam_r(user, &storage, strings, sizeof strings, &entry);
	if (!entry && text_to_number(user, &uid) && uid == (uid_t)uid)
		getpwuid_r(uid, &storage, strings, sizeof strings, &entry);
	if (!entry) {
		fail_as(error, TALLY_ERROR_NO_TARGET, 0, "there is no user '%s'", user);
		return NULL;
	}

	size_t variables = 0;
	while (environ[variables])
		variables++;
	variables += COUNT_OF(((Account *)NULL)->variables) + 1;
	Account *account = calloc(1, sizeof *account + variables * sizeof(char *));
	if (!account) {
		fail_memory(error);
		return NULL;
	}
	account->uid = entry->pw_uid;
	account->gid = entry->pw_gid;
	account->group_count = NGROUPS_MAX;
	if (getgrouplist(entry->pw_name, entry->pw_gid, account->groups, &account->group_count) < 0)
		account->group_count = NGROUPS_MAX;
	fill_environment(account, entry);
	return account;
}

void account_free(Account *account)
{
	free(account);
}

char *const *account_environment(const Account *account)
{
	return account->environment;
}

bool account_enter(const Account *account)
{
	if (getuid() == account->uid && geteuid() == account->uid)
		return true;
	return setgroups(account->group_count, account->groups) == 0 && setgid(account->gid) == 0 &&
	       setuid(account->uid) == 0;
}
