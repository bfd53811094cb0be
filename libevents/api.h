/*
 * Conventions of every libtally-events header.
 *
 * A function that can fail returns false or NULL and fills in its TallyError, which may be NULL.
 * A struct whose first member is `size` may gain members at its end: set `size` to its sizeof, and
 * leave what you do not need zero. Objects are not locked, so use each from one thread at a time.
 * Every _free and _close function takes NULL.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
#define TALLY_API extern "C" __attribute__((visibility("default")))
#else
#define TALLY_API __attribute__((visibility("default")))
#endif
