/* The vital signs of a host and its services, in the buckets of time of a profile. */
#pragma once

#include "libsample/store/vitals.h"
#include "tools/query/store.h"

/* One service, or the whole host, in one bucket. Its strings are the profile's. */
typedef struct {
	const char *service; /* NULL for the whole host */
	const char *cgroup;  /* NULL too, unless the profile has DETAIL_CGROUP */
	size_t bucket;
	/* VITAL_MEMORY is a mean, in bytes. The others are rates, in bytes or ns a second. */
	double values[VITAL_COUNT];
} VitalCell;

typedef struct {
	GArray *cells;	  /* of VitalCell, in no order */
	double *measured; /* for each bucket, the seconds that have readings; 0 in a gap */
	unsigned known_of_host, known_of_services; /* a bit for each Vital that was measured */
} Vitals;

/*
 * `profile` is the answer to a query with buckets and the same selection. The names of services,
 * and sentences on damaged files, are added to it. Fails with QUERY_ERROR_UNSUPPORTED, and says
 * why, where there are no vital signs.
 */
Vitals *vitals_read(const QueryStore *store, const Selection *selection, Profile *profile,
		    const ProgressCallback *on_progress, GError **error);
void vitals_free(Vitals *vitals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vitals, vitals_free)
