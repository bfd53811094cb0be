/* One measure over time, split by name: what the page's tracks.js draws as a stacked chart. */
#pragma once

#include "tools/cli/json.h"
#include "tools/profile/profile.h"

enum {
	BANDS_MOST_STEPS = 300
};

typedef struct Bands Bands;

/* Its steps are the profile's buckets. The profile must outlive it. */
Bands *bands_new(const Profile *profile);
void bands_free(Bands *bands);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bands, bands_free)

/* `name` is borrowed, and may be NULL. Equal names must be equal pointers. */
void bands_add(Bands *bands, const char *name, size_t step, double value);
void bands_leave_gap(Bands *bands, size_t step);

typedef struct {
	const char *name, *unit;
	const char *key; /* what the names of its bands are */
	bool is_level;	 /* else a value is a sum over its step */
	bool estimated;
} Measure;

/*
 * Gives the track as JSON, with the most prominent few bands and the others summed into one.
 * Nothing can be added afterwards.
 */
json_object *bands_describe(Bands *bands, Measure measure);
