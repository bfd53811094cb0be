/*
 * A gzipped pprof profile, written in parts. Protobuf messages that follow each other read as one,
 * so the whole is never held in memory.
 */
#pragma once

#include "tools/formats/export/pprof.pb-c.h"

#include <glib.h>
#include <stdio.h>

typedef struct PprofStream PprofStream;

PprofStream *pprof_stream_open(FILE *out);
void pprof_stream_close(PprofStream *stream);

void pprof_stream_put(PprofStream *stream, const Pprof__Profile *part);

/* The index of `text`, made printable, in the string table. NULL is the empty string. */
int64_t pprof_stream_string(PprofStream *stream, const char *text);

/* Puts a part that holds one member of a repeated field. */
#define PPROF_PUT(stream, field, member)                          \
	do {                                                      \
		Pprof__Profile part_ = PPROF__PROFILE__INIT;      \
		part_.n_##field = 1;                              \
		part_.field = (__typeof__(member)[]){ (member) }; \
		pprof_stream_put(stream, &part_);                 \
	} while (0)
