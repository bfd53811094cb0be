/* What a profile did not see, unnamed code and gaps included. */
#pragma once

#include "tools/profile/profile.h"

/* An array of sentences. */
GPtrArray *profile_notes(Profile *profile);
