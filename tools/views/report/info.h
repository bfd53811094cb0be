/* `tally info`: what a session holds, and what it missed. */
#pragma once

#include "tools/cli/format.h"
#include "tools/profile/profile.h"

#include <stdio.h>

/* With `every_image`, the profile also has the images that only call others, which takes longer. */
Detail info_detail(bool every_image);

/* With `images`, the text lists each, and where its names came from. JSON always does. */
void info_write(Profile *profile, Format format, bool images, FILE *out);
