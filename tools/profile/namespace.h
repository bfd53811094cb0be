/* The crate, package, module or outermost C++ scope that a function belongs to. */
#pragma once

/* From its printed name, and a runtime's function's `file`. NULL if it has none. To be freed. */
char *namespace_of(const char *name, const char *file);
