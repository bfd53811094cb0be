/* A stable sort by a number, in time that grows only with the count: several times as fast as
 * qsort(). */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef uint64_t SortKey(const void *element);

/* To sort by several keys, sort by each in turn, the most significant last. */
void radix_sort(void *elements, size_t count, size_t size, SortKey *const *keys, size_t key_count);
