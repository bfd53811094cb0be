/* Turns the rows of one sample file back into samples that a writer takes. */
#pragma once

#include "libsample/store/tables.h"
#include "libsample/store/writer.h"

typedef struct Revival Revival;

/* `tables` must outlive it, and it must outlive the writer's next flush. */
Revival *revival_new(const Tables *tables);
void revival_free(Revival *revival);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Revival, revival_free)

/* Its frames last until the next call. Its time is still the row's, on the wall clock. */
Sample revival_sample(Revival *revival, const StoredRow *row);

/* The process of a table's entry, or NULL if no sample so far has needed it. */
Process *revival_process(const Revival *revival, uint32_t index);

/* A FindFunctions for the images of its samples, which gives the stored names. */
void revival_find_functions(Image *image, const uint64_t *offsets, size_t count,
			    Function *functions, void *unused);
