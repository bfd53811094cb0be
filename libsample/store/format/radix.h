/* A stable sort by numeric keys, in linear time. It is several times as fast as qsort(). */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef uint64_t SortKey(const void *element);

/* `keys` runs from the least significant to the most. */
void radix_sort(void *elements, size_t count, size_t size, SortKey *const *keys, size_t key_count);
