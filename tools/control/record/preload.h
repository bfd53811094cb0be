/* Has the commands that this process starts load the library of --alloc. */
#pragma once

#include "daemon/record/pacer.h"

/*
 * Sets environment variables, so call it before any thread starts. `user` is whom the commands will
 * run as, or NULL.
 */
Pacer *preload_prepare(const char *user, GError **error);
