/*
 * What debug info said of one image's sampled offsets, as an archive carries it. It is a small
 * fraction of the debug info, and gives the same names and lines on any machine.
 */
#pragma once

#include "libsample/image/image_info.h"
#include "tools/debuginfo/source_frame.h"

#include <glib.h>

enum {
	CARRIED_MOST_BYTES = 256 << 20
};

typedef struct CarriedNames CarriedNames;

/* The key of an image's member in an archive, to be freed. */
char *carried_names_key(const ImageInfo *image);

/* The data is untrusted: NULL when it is malformed. Texts are kept in `strings`. */
CarriedNames *carried_names_parse(const void *data, size_t size, GStringChunk *strings);
/* `carried` may be NULL. */
void carried_names_free(CarriedNames *carried);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CarriedNames, carried_names_free)

/*
 * These are false when `carried` is NULL or has nothing for the offset. carried_names_locate()
 * appends to an array of SourceFrame.
 */
bool carried_names_function(const CarriedNames *carried, uint64_t offset, Function *function);
bool carried_names_locate(const CarriedNames *carried, uint64_t offset, GArray *frames);
bool carried_names_has_lines(const CarriedNames *carried);

typedef struct CarriedNamesWriter CarriedNamesWriter;

CarriedNamesWriter *carried_names_writer_new(void);
/* `function` may be NULL, and `depth` 0. */
void carried_names_writer_add(CarriedNamesWriter *writer, uint64_t offset, const Function *function,
			      const SourceFrame *chain, size_t depth);
/* Frees the writer. NULL when nothing was known. */
GBytes *carried_names_writer_finish(CarriedNamesWriter *writer);
