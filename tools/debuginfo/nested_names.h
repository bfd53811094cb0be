/*
 * The manglings of C++, Rust, D and GCJ, which libiberty decodes. They nest and refer back, so a
 * short name can stand for gigabytes, for years of work or for a stack that no thread has.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether it starts as one of them does. */
bool nested_name_is_mangled(const char *name);

/*
 * The name without its parameters, to be freed, or NULL. One that is too long to print whole, or
 * that long_name.h has shortened, gives its start and then what that puts after a start.
 */
char *nested_name_decode(const char *mangled);
