/* Has the commands that this process starts load the library of --alloc. */
#pragma once

#include "daemon/record/pacer.h"

/* It sets variables, so call it before any thread starts. `user` may be NULL. */
Pacer *preload_prepare(const char *user, GError **error);
