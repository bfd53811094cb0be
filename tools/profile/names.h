/* The part of a profile that symbols.c keeps: what has been named so far. */
#pragma once

#include "tools/profile/profile.h"

struct ProfileNames *profile_names_new(void);
void profile_names_free(struct ProfileNames *names);

/* What finding debug info gave rise to so far. It ends in NULL, or is NULL. */
const char *const *profile_debug_notes(const Profile *profile);
