/* Filling in a TallyError, which may be NULL. Each of these returns false. */
#pragma once

#include "libevents/error.h"

__attribute__((format(printf, 4, 5))) bool fail_as(TallyError *error, TallyErrorKind kind,
						   int number, const char *format, ...);

#define fail_invalid(error, ...) fail_as(error, TALLY_ERROR_INVALID, 0, __VA_ARGS__)

/* Adds the meaning of errno to the message. */
__attribute__((format(printf, 2, 3))) bool fail_errno(TallyError *error, const char *format, ...);

bool fail_memory(TallyError *error);

/* Passes on an error that the caller had to look at first. */
bool fail_with(TallyError *error, const TallyError *cause);

/* Puts text before the message of an error that is filled in already. */
__attribute__((format(printf, 2, 3))) bool fail_within(TallyError *error, const char *format, ...);
