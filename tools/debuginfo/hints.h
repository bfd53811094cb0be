/* What to tell a user whose profile lacks names. Each hint is a sentence or two, to be freed. */
#pragma once

#include "libsample/image/image_info.h"

/* For an image with many unnamed samples. `executable` is that of a process it ran in, or NULL. */
char *hint_for_unnamed(const ImageInfo *image, const char *executable);

/* For an image in which many stacks end early. NULL when there is nothing to suggest. */
char *hint_for_truncated(const ImageInfo *image, const char *executable);

/*
 * For a function that much of the profile runs in or under, if it is an interpreter's loop; else
 * NULL. Leave it out when the profile has names of generated code already.
 */
char *hint_for_interpreter(const char *function);

/* A static word such as "symtab", "dynsym" or "perf-map", as `tally info --images` shows it. */
const char *name_source_label(NameSource source);
