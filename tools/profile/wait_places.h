/* A profile's waits by where they happened, with the threads that wait in one place merged. */
#pragma once

#include "tools/profile/keys.h"

/* All that wait_places_find() needs of a profile. */
#define WAIT_PLACES_DETAIL (DETAIL_WAIT | DETAIL_WAITING_THREADS)

enum {
	PLACE_WAIT,
	PLACE_IMAGE,
	PLACE_SYMBOL,
	PLACE_DEFINITION,
	PLACE_KEY_COUNT
};
extern const Keys wait_place_keys;

typedef struct {
	KeyValue values[PLACE_KEY_COUNT]; /* of wait_place_keys */
	const char *stackless;		  /* for waits without a stack, their threads' name */
	uint32_t wait;			  /* a WaitReason */
	uint32_t idle;

	Weight weight;
	uint32_t longest_ms; /* 0 when unknown */
	uint32_t thread_count;
	uint32_t thread; /* one of them */
	/*
	 * The waker that ended the most of this place's time; NULL when unknown. Where the waiting
	 * threads only passed on a lock that another thread had held, that holder is the waker, and
	 * the time of their hand-overs counts for it.
	 */
	const char *waker, *waker_symbol;
	uint64_t waker_value;
} WaitPlace;

/* An array of WaitPlace for the event "off-cpu", the largest first. */
GArray *wait_places_find(Profile *profile);

/* "janitor in compact_cache", or NULL if no waker ended much of the place's time. To be freed. */
char *wait_place_waker(const WaitPlace *place);
/* "3 threads waited 9.00 s in lookup, released by janitor in compact_cache". To be freed. */
char *wait_place_sentence(const WaitPlace *place);
