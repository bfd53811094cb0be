/* The crate, package, module or outermost C++ scope that a function belongs to. */
#pragma once

/*
 * `name` is the function's printed name, and `file` its source if it is a runtime's function, or
 * else NULL. Returns NULL if it has no namespace. To be freed.
 */
char *namespace_of(const char *name, const char *file);
