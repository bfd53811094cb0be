/* Short texts in buffers of a fixed size: the words of an event, and the files of sysfs. */
#pragma once

#include "libevents/api.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Appends to the string in `buffer`. What does not fit is cut off. */
__attribute__((format(printf, 3, 4))) void text_append_to(char *buffer, size_t size,
							  const char *format, ...);
#define TEXT_APPEND(array, ...) text_append_to(array, sizeof(array), __VA_ARGS__)
#define TEXT_SET(array, ...) ((array)[0] = '\0', TEXT_APPEND(array, __VA_ARGS__))

/* Cuts the white space off both ends, in place. */
char *text_trimmed(char *text);

/* What follows `prefix`, in any letter case, or NULL if `text` starts otherwise. */
const char *text_after(const char *text, const char *prefix);

/* The whole text as a number without a sign: decimal, or hexadecimal after "0x". */
bool text_to_number(const char *text, uint64_t *number);

/* The start of a file, without white space at its end. False, with errno, if it is unreadable. */
bool text_read_file(int directory, const char *path, char *buffer, size_t size);
bool text_read_number(int directory, const char *path, uint64_t *number);
