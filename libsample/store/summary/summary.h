/*
 * Makes the bytes of a summary. It reads its sources four times, one file at a time: for vital
 * signs and the log, for the totals by time, for those by leaf, and for the subsample. So little
 * more than one file is ever in memory.
 */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

enum {
	SUMMARY_DRAWS = 24000
};

typedef struct {
	int directory;
	const char *const *names; /* consecutive sample files or summaries of one run */
	size_t count;
	unsigned level;
	uint32_t seed;		 /* for the random draws; it is also the file's salt */
	size_t draws;		 /* about how many rows its subsample has */
	const atomic_bool *stop; /* may be NULL. Once it is set, the error is G_FILE_ERROR_INTR */
} SummaryRequest;

/* STORE_ERROR_TOO_VARIED asks for fewer sources. */
GBytes *summary_make(const SummaryRequest *request, GError **error);
