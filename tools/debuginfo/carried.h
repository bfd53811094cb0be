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

typedef struct Carried Carried;

/* The key of an image's member in an archive, to be freed. */
char *carried_key(const ImageInfo *image);

/* The data is untrusted: NULL when it is malformed. Texts are kept in `strings`. */
Carried *carried_parse(const void *data, size_t size, GStringChunk *strings);
/* `carried` may be NULL. */
void carried_free(Carried *carried);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Carried, carried_free)

/*
 * These are false when `carried` is NULL or has nothing for the offset. carried_locate() appends to
 * an array of SourceFrame.
 */
bool carried_function(const Carried *carried, uint64_t offset, Function *function);
bool carried_locate(const Carried *carried, uint64_t offset, GArray *frames);
bool carried_has_lines(const Carried *carried);

typedef struct CarriedWriter CarriedWriter;

CarriedWriter *carried_writer_new(void);
/* `function` may be NULL, and `depth` 0. */
void carried_writer_add(CarriedWriter *writer, uint64_t offset, const Function *function,
			const SourceFrame *chain, size_t depth);
/* Frees the writer. NULL when nothing was known. */
GBytes *carried_writer_finish(CarriedWriter *writer);
