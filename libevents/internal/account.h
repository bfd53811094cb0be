/* Another user to run a command as, looked up ahead of the fork. */
#pragma once

#include "libevents/error.h"

typedef struct Account Account;

/* `user` is a name or a number. */
Account *account_find(const char *user, TallyError *error);
void account_free(Account *account);

/* Our own environment, with the user's HOME, USER and LOGNAME. */
char *const *account_environment(const Account *account);

/* Becomes the user for good. It is safe after a fork. False, with errno, if that is not allowed. */
bool account_enter(const Account *account);
