/*
 * The manglings of C++, Rust, D and GCJ, which libiberty decodes. They nest and refer back, so a
 * short name can take gigabytes of output, years of work, or more stack than a thread has.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether the name has the prefix of one of those manglings. */
bool nested_name_is_mangled(const char *name);

/*
 * The name without its parameters, to be freed, or NULL. A name that is too long to print whole, or
 * that was already shortened, gives its decoded start and then the gap, end and hash of
 * long_name.h.
 */
char *nested_name_decode(const char *mangled);
