/* A function's name as people know it. */
#pragma once

#include "libsample/image/image_info.h"

/*
 * Demangles C++ (without parameters) and Rust, and drops symbol versions and LTO suffixes. For
 * names of generated code, it drops the mark of the tier, so that `JS:~f` and `JS:*f` are both
 * `JS:f`. The result is to be freed, and is still untrusted bytes.
 */
char *demangle(const char *name, NameSource source);

/* Whether it starts as the names of C++ and Rust do. */
bool is_mangled(const char *name);
