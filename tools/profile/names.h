/* The part of a profile that symbols.c keeps: what has been named so far. */
#pragma once

#include "tools/profile/profile.h"

struct ProfileNames *profile_names_new(void);
void profile_names_free(struct ProfileNames *names);
