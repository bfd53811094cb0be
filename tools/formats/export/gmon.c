/* The layout is that of <sys/gmon_out.h>, with addresses as wide as the image's own. */
#include "tools/formats/export/gmon.h"

#include "tools/formats/export/frame_graph.h"
#include "tools/formats/export/main_image.h"

#include <elf.h>
#include <math.h>
#include <sys/gmon_out.h>

enum {
	BIN_BYTES = 2, /* the finest that gprof reads */
	RANGE_BINS = 8192,
	RANGE_BYTES = RANGE_BINS * BIN_BYTES,
};

typedef struct {
	FILE *out;
	size_t address_size;
	uint32_t rate; /* samples in one `dimension` */
	char dimension[15];
} Gmon;

typedef struct {
	uint64_t address;
	uint64_t samples;
} Hit;

static void put(const Gmon *gmon, uint64_t value, size_t size)
{
	value = GUINT64_TO_LE(value);
	fwrite(&value, size, 1, gmon->out);
}

static Gmon gmon_start(const ProfileEvent *event, const ImageInfo *image, FILE *out)
{
	bool narrow = image->machine == EM_386 || image->machine == EM_ARM;
	Gmon gmon = { out, narrow ? 4 : 8, 1, "samples" };
	double rate = event->total.value ? 1e9 * event->total.samples / event->total.value : 0;
	if (g_str_equal(event->unit, "ns") && rate >= 1 && rate <= 1e9) {
		gmon.rate = lround(rate);
		strcpy(gmon.dimension, "seconds");
	}
	struct gmon_hdr header = { .version = { GMON_VERSION } };
	memcpy(header.cookie, GMON_MAGIC, sizeof header.cookie);
	fwrite(&header, sizeof header, 1, out);
	return gmon;
}

/* A bin holds 16 bits, and gprof adds up records of the same range. */
static void write_range(const Gmon *gmon, uint64_t start, uint64_t *bins)
{
	for (bool more = true; more;) {
		put(gmon, GMON_TAG_TIME_HIST, 1);
		put(gmon, start, gmon->address_size);
		put(gmon, start + RANGE_BYTES, gmon->address_size);
		put(gmon, RANGE_BINS, 4);
		put(gmon, gmon->rate, 4);
		fwrite(gmon->dimension, sizeof gmon->dimension, 1, gmon->out);
		put(gmon, 's', 1);
		more = false;
		for (size_t i = 0; i < RANGE_BINS; i++) {
			uint16_t part = MIN(bins[i], UINT16_MAX);
			put(gmon, part, sizeof part);
			bins[i] -= part;
			more |= bins[i] > 0;
		}
	}
}

/* gprof gives a bin that two functions share to the second. */
static uint64_t binned_address(const Profile *profile, uint32_t frame)
{
	const Function *range = &profile_frame_function(profile, frame)->range;
	bool last_byte =
		range->size > 1 && profile->frames[frame].offset + 1 == range->start + range->size;
	return profile_frame_address(profile, frame) - last_byte;
}

static int compare_hits(const void *a, const void *b)
{
	uint64_t first = ((const Hit *)a)->address, second = ((const Hit *)b)->address;
	return (first > second) - (first < second);
}

static void write_histogram(const Gmon *gmon, const Profile *profile, const FrameGraph *graph,
			    uint32_t image)
{
	g_autoptr(GArray) hits = g_array_new(false, false, sizeof(Hit));
	for (uint32_t frame = 0; frame < profile->frame_count; frame++) {
		if (!graph->self[frame].samples ||
		    profile_frame_function(profile, frame)->image != image)
			continue;
		Hit hit = { binned_address(profile, frame), graph->self[frame].samples };
		g_array_append_val(hits, hit);
	}
	g_array_sort(hits, compare_hits);

	g_autofree uint64_t *bins = g_new0(uint64_t, RANGE_BINS);
	for (size_t i = 0; i < hits->len; i++) {
		const Hit *hit = &g_array_index(hits, Hit, i);
		uint64_t range = hit->address / RANGE_BYTES;
		bins[hit->address % RANGE_BYTES / BIN_BYTES] += hit->samples;
		if (i + 1 == hits->len || hit[1].address / RANGE_BYTES != range)
			write_range(gmon, range * RANGE_BYTES, bins);
	}
}

/* Calls are not counted, so an arc's count is its samples: gprof shares time out by them. */
static void write_arcs(const Gmon *gmon, const Profile *profile, const FrameGraph *graph,
		       uint32_t image)
{
	for (size_t i = 0; i < graph->edges->len; i++) {
		const CallEdge *edge = &g_array_index(graph->edges, CallEdge, i);
		if (edge->caller == NO_INDEX ||
		    profile_frame_function(profile, edge->caller)->image != image ||
		    profile_frame_function(profile, edge->callee_frame)->image != image)
			continue;
		put(gmon, GMON_TAG_CG_ARC, 1);
		put(gmon, profile_frame_address(profile, edge->caller), gmon->address_size);
		put(gmon, profile_frame_address(profile, edge->callee_frame), gmon->address_size);
		put(gmon, MIN(edge->weight.samples, UINT32_MAX), 4);
	}
}

bool gmon_write(Profile *profile, FILE *out, GError **error)
{
	uint32_t image = profile_main_image(profile);
	if (image == NO_INDEX) {
		g_set_error(
			error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			"gmon holds the addresses of one program or library, and none has samples here");
		return false;
	}
	g_autoptr(FrameGraph) graph = frame_graph_new(profile, 0);
	Gmon gmon = gmon_start(&profile->events[0], &profile->images[image].info, out);
	write_histogram(&gmon, profile, graph, image);
	write_arcs(&gmon, profile, graph, image);
	return true;
}
