/*
 * What operf was asked to keep apart. Samples always have their thread and CPU, so this only tells
 * opreport to give each a column, and is noted in a file beside them.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
	SEPARATE_TIDS = 1 << 0,
	SEPARATE_TGIDS = 1 << 1,
	SEPARATE_CPUS = 1 << 2,
	SEPARATE_THREADS = SEPARATE_TIDS | SEPARATE_TGIDS,
	SEPARATE_ALL = SEPARATE_THREADS | SEPARATE_CPUS,
} Separation;

bool separation_save(const char *directory, Separation separation, GError **error);
Separation separation_load(const char *directory);
