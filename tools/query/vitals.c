#include "tools/query/vitals.h"

#include "libsample/cgroup/cgroup_path.h"
#include "tools/profile/buckets.h"
#include "tools/profile/builder.h"
#include "tools/profile/intern_table.h"
#include "tools/query/files/visit.h"
#include "tools/query/log_and_vitals_filter.h"

typedef struct {
	const Selection *selection;
	Profile *profile;
	InternTable cells; /* their values are sums, and that of memory is of byte-seconds */
	Vitals *vitals;
} VitalsScan;

/* What is worked out once for each cgroup of a file: its service, and whether it is selected. */
typedef struct {
	const char *stored_cgroup, *stored_host_name;
	bool is_judged, passes;
	const char *service, *cgroup;
} Owner;

static void start(void *data)
{
	VitalsScan *scan = data;
	intern_table_clear(&scan->cells);
	scan->cells = intern_table_make(sizeof(VitalCell), offsetof(VitalCell, values));
	g_free(scan->vitals->measured);
	*scan->vitals = (Vitals){ .measured = g_new0(double, profile_bucket_count(scan->profile)) };
}

static const Owner *owner_of(VitalsScan *scan, InternTable *owners, const Header *header,
			     const VitalReading *reading)
{
	Owner key = { reading->cgroup, .stored_host_name = reading->host_name };
	Owner *owner = intern_table_item(owners, intern_table_add(owners, &key));
	if (owner->is_judged)
		return owner;
	Profile *profile = scan->profile;
	g_autofree char *service = cgroup_service(reading->cgroup, reading->host_name);
	owner->is_judged = true;
	owner->passes = selection_passes_reading(scan->selection, header, reading);
	owner->service = profile_intern(profile, service);
	if (profile->detail.flags & DETAIL_CGROUP)
		owner->cgroup = profile_intern(profile, reading->cgroup);
	return owner;
}

static void add_part(VitalsScan *scan, const Owner *owner, const VitalReading *reading,
		     size_t bucket, double seconds)
{
	VitalCell key = { owner->service, owner->cgroup, .bucket = bucket };
	VitalCell *cell = intern_table_item(&scan->cells, intern_table_add(&scan->cells, &key));
	double whole = (double)(reading->when.end - reading->when.start) / NS_PER_SECOND;
	for (Vital vital = 0; vital < VITAL_COUNT; vital++)
		cell->values[vital] += (double)reading->values[vital] * seconds /
				       (vital == VITAL_MEMORY ? 1 : whole);
}

/*
 * Spreads a reading evenly over its time. The host is read in every round, so its readings show
 * where the gaps are.
 */
static void add_reading(VitalsScan *scan, const Owner *owner, const VitalReading *reading)
{
	const Profile *profile = scan->profile;
	Vitals *vitals = scan->vitals;
	if (owner->passes)
		*(owner->service ? &vitals->known_of_services : &vitals->known_of_host) |=
			reading->known;
	int64_t end = MIN(reading->when.end, profile->end);
	for (int64_t time = MAX(reading->when.start, profile->start), next; time < end;
	     time = next) {
		size_t bucket = profile_bucket_of(profile, &(ProfileRow){ .time = time });
		next = MIN(profile_bucket(profile, bucket).end, end);
		double seconds = (double)(next - time) / NS_PER_SECOND;
		if (!owner->service)
			vitals->measured[bucket] += seconds;
		if (owner->passes)
			add_part(scan, owner, reading, bucket, seconds);
	}
}

static bool take_file(void *data, const Reader *reader, const Tables *tables G_GNUC_UNUSED,
		      GError **error)
{
	VitalsScan *scan = data;
	g_auto(InternTable) owners = intern_table_make(sizeof(Owner), offsetof(Owner, is_judged));
	const GArray *readings = reader_vitals(reader);
	for (size_t i = 0; i < readings->len; i++) {
		const VitalReading *reading = &g_array_index(readings, VitalReading, i);
		add_reading(scan, owner_of(scan, &owners, reader_header(reader), reading), reading);
		if (query_check_size(2 * intern_table_size(&scan->cells), NULL))
			continue;
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE,
			    "the vital signs would need more than 256 MB of memory\n"
			    "Choose a longer --interval, a shorter range or fewer services.");
		return false;
	}
	return true;
}

/* Turns sums into means over the time that has readings. */
static void finish(VitalsScan *scan)
{
	Vitals *vitals = scan->vitals;
	vitals->cells = g_array_sized_new(FALSE, FALSE, sizeof(VitalCell), scan->cells.count);
	for (uint32_t i = 0; i < scan->cells.count; i++) {
		VitalCell *cell = intern_table_item(&scan->cells, i);
		double seconds = vitals->measured[cell->bucket];
		for (Vital vital = 0; seconds > 0 && vital < VITAL_COUNT; vital++)
			cell->values[vital] /= seconds;
		if (seconds > 0)
			g_array_append_vals(vitals->cells, cell, 1);
	}
}

static bool check_source(const QueryStore *store, const Selection *selection, GError **error)
{
	const char *obstacle = NULL;
	if (!query_store_path(store))
		obstacle = "a server holds no vital signs: they stay in each host's session";
	else if (!selection_suits_vitals(selection))
		obstacle = "vital signs are of whole services, so only --service, --container and "
			   "--cgroup select them";
	if (obstacle)
		g_set_error_literal(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED, obstacle);
	return !obstacle;
}

Vitals *vitals_read(const QueryStore *store, const Selection *selection, Profile *profile,
		    const ProgressCallback *on_progress, GError **error)
{
	if (!check_source(store, selection, error))
		return NULL;
	g_autoptr(Vitals) vitals = g_new0(Vitals, 1);
	VitalsScan scan = { selection, profile, .vitals = vitals };
	ReadRequest request = { { profile->start, profile->end },
				READ_VITALS,
				.step = (uint64_t)profile->detail.bucket_length };
	bool was_read = files_visit(query_store_path(store), &request,
				    &(FileVisitor){ start, take_file, &scan }, profile->damage,
				    on_progress, error);
	if (was_read)
		finish(&scan);
	intern_table_clear(&scan.cells);
	if (!was_read)
		return NULL;
	for (size_t i = 0; i < profile_bucket_count(profile); i++)
		if (vitals->measured[i] > 0)
			return g_steal_pointer(&vitals);
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED,
		    "%s has no vital signs for that time: only the daemon keeps them",
		    query_store_path(store));
	return NULL;
}

void vitals_free(Vitals *vitals)
{
	g_clear_pointer(&vitals->cells, g_array_unref);
	g_free(vitals->measured);
	g_free(vitals);
}
