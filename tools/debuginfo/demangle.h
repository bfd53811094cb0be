/* A function's name as people know it. */
#pragma once

#include "libsample/image/image_info.h"

/*
 * Demangles C++, Rust, D, Ada, Java and OCaml, without parameters, and drops symbol versions and
 * LTO suffixes. For names of generated code, it drops the mark of the tier, so that `JS:~f` and
 * `JS:*f` are both `JS:f`. The result is to be freed, and is still untrusted bytes.
 */
char *demangle(const char *name, NameSource source);
