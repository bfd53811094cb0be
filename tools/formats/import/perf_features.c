#include "tools/formats/import/perf_features.h"

#include "libsample/image/identity.h"
#include "tools/formats/import/import_error.h"

enum {
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_EVENT_DESC = 12,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
};

enum {
	BUILD_ID_ROOM = 20,
	MISC_BUILD_ID_SIZE = 1 << 15, /* the byte after BUILD_ID_ROOM holds the id's length */
};

static void read_string(Cursor *section, char **text)
{
	Cursor bytes = cursor_take(section, cursor_u32(section));
	g_free(*text);
	*text = cursor_left(&bytes) && *bytes.at
			? g_strndup((const char *)bytes.at, cursor_left(&bytes))
			: NULL;
}

static void add_build_id(PerfHeader *header, uint16_t misc, Cursor entry)
{
	cursor_skip(&entry, sizeof(uint32_t)); /* the pid of a virtual machine */
	const uint8_t *bytes = cursor_bytes(&entry, BUILD_ID_ROOM);
	uint8_t size = cursor_u32(&entry);
	const char *path = cursor_string(&entry);
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (entry.failed || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;

	Identity identity = { IDENTITY_BUILD_ID, BUILD_ID_ROOM, { 0 } };
	if (misc & MISC_BUILD_ID_SIZE)
		identity.size = MIN(size, BUILD_ID_ROOM);
	memcpy(identity.bytes, bytes, identity.size);
	Identity *known = g_hash_table_lookup(header->build_ids, path);
	if (known && !identity_equal(known, &identity))
		*known = (Identity){ .kind = IDENTITY_NONE };
	if (!known && identity.size) {
		known = g_new(Identity, 1);
		*known = identity;
		g_hash_table_insert(header->build_ids, g_strdup(path), known);
	}
}

static void read_build_ids(PerfHeader *header, Cursor *section)
{
	while (cursor_left(section)) {
		cursor_skip(section, sizeof(uint32_t));
		uint16_t misc = cursor_u16(section);
		add_build_id(header, misc,
			     cursor_take(section, cursor_u16(section) - sizeof(PerfRecord)));
	}
}

static void read_event_names(PerfHeader *header, Cursor *section)
{
	uint32_t count = cursor_u32(section), attr_size = cursor_u32(section);
	for (uint32_t i = 0; i < count && i < header->events->len; i++) {
		PerfEvent *event = header->events->pdata[i];
		cursor_skip(section, attr_size);
		uint64_t id_count = cursor_u32(section);
		read_string(section, &event->name);
		cursor_skip(section, id_count * sizeof(uint64_t));
	}
}

bool perf_feature_parse(PerfHeader *header, uint64_t feature, Cursor section, GError **error)
{
	switch (feature) {
	case PERF_FEATURE_BUILD_ID:
		read_build_ids(header, &section);
		break;
	case FEATURE_HOSTNAME:
		read_string(&section, &header->host);
		break;
	case FEATURE_OSRELEASE:
		read_string(&section, &header->kernel_release);
		break;
	case FEATURE_ARCH:
		read_string(&section, &header->architecture);
		break;
	case FEATURE_NRCPUS:
		cursor_skip(&section, sizeof(uint32_t)); /* the CPUs that could be online */
		header->cpu_count = cursor_u32(&section);
		break;
	case FEATURE_CPUDESC:
		read_string(&section, &header->cpu_type);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(header, &section);
		break;
	case FEATURE_SAMPLE_TIME:
		cursor_skip(&section, sizeof(uint64_t));
		header->last_sample_time = cursor_u64(&section);
		break;
	case FEATURE_CLOCK_DATA:
		cursor_skip(&section, 2 * sizeof(uint32_t)); /* a version and the clock's id */
		header->clock.wall = cursor_u64(&section);
		header->clock.monotonic = cursor_u64(&section);
		break;
	case FEATURE_DIR_FORMAT:
		return import_fail(
			error,
			"perf record --threads or --kcore wrote it, as part of a directory, which tally cannot read");
	default:
		break;
	}
	return !section.failed ||
	       import_fail(error, "damaged: section %u of its header is too short",
			   (unsigned)feature);
}
