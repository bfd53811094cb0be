/* Turns the rows of one sample file back into samples that a writer takes. */
#pragma once

#include "libsample/store/tables.h"
#include "libsample/store/writer.h"

typedef struct SampleBuilder SampleBuilder;

/* `tables` must outlive the builder, and the builder must outlive the writer's next flush. */
SampleBuilder *sample_builder_new(const Tables *tables, uint64_t resolution);
void sample_builder_free(SampleBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleBuilder, sample_builder_free)

/* The sample's frames last until the next call. Its time is still the row's, on the wall clock. */
Sample sample_builder_build(SampleBuilder *builder, const StoredRow *row);

/* The process of a table's entry, or NULL if no sample so far has needed it. */
Process *sample_builder_process(const SampleBuilder *builder, uint32_t index);

/* A FindFunctions for the images in the builder's samples, which gives their stored names. */
void sample_builder_find_functions(Image *image, const uint64_t *offsets, size_t count,
				   Function *functions, void *unused);
