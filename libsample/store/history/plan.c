#include "libsample/store/history/plan.h"

#include "libsample/store/archive.h"
#include "libsample/store/decode/row_choice.h"
#include "libsample/store/pieces.h"

enum {
	/* For a guess at a sample file's samples, which only reading it would count. */
	BYTES_PER_SAMPLE = 7,
	MAX_ATTEMPTS = 20,
	/* A summary keeps at least this many readings of each service, for up to 200 services. */
	VITAL_STEPS = 60,
};

/* What a piece's header and end chunk tell, without the rest of it being read. */
typedef struct {
	bool opened;
	Header *header; /* NULL when it cannot be read */
	TimeRange span;
	uint64_t size;
	bool overlaps;
} PieceInfo;

typedef struct {
	ReadPlan plan;
	char *path;
	Archive *archive;
	ReadRequest request;
	Pieces pieces;	 /* of an archive, its members */
	PieceInfo *info; /* for each piece */
	GArray *parts;	 /* Part */
	GArray *chosen;	 /* for each part, its Piece * */
	double weight;	 /* of the samples in the range, as far as summaries tell */
	bool stale;	 /* a piece was removed after it was listed */
} Planner;

void read_plan_free(ReadPlan *plan)
{
	Planner *planner = (Planner *)plan;
	if (!planner)
		return;
	for (Piece *piece = planner->pieces.start; piece < planner->pieces.end; piece++)
		header_free(planner->info[piece - planner->pieces.start].header);
	g_free(planner->info);
	pieces_clear(&planner->pieces);
	g_clear_pointer(&planner->archive, archive_free);
	g_array_unref(planner->parts);
	g_array_unref(planner->chosen);
	g_free(planner->path);
	g_free(planner);
}

static Reader *open_piece(const Planner *planner, const Piece *piece, GError **error)
{
	if (planner->archive)
		return archive_open_sample_file(planner->archive, piece - planner->pieces.start,
						error);
	g_autofree char *path = g_build_filename(planner->path, piece->name, NULL);
	return reader_open(path, error);
}

static const PieceInfo *info_of(Planner *planner, const Piece *piece)
{
	PieceInfo *info = &planner->info[piece - planner->pieces.start];
	if (info->opened)
		return info;
	g_autoptr(GError) error = NULL;
	g_autoptr(Reader) reader = open_piece(planner, piece, &error);
	planner->stale |= g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
	*info = (PieceInfo){ .opened = true, .overlaps = true };
	if (reader)
		*info = (PieceInfo){ true, header_copy(reader_header(reader)), reader_span(reader),
				     reader_size(reader),
				     reader_overlaps(reader, planner->request.range) };
	return info;
}

/* Empty for a sample file, and for a summary without that counter. */
static CounterSums sums_of(const Planner *planner, const Header *header)
{
	const char *wanted = planner->request.counter;
	for (size_t i = 0; header->summary.level && i < header->counter_count; i++)
		if (!wanted || g_ascii_strcasecmp(header->counters[i].name, wanted) == 0)
			return header->summary.sums[i];
	return (CounterSums){ 0 };
}

static TimeRange clip(TimeRange span, TimeRange range)
{
	return (TimeRange){ MAX(span.start, range.start), MIN(span.end, range.end) };
}

static double share_in_range(TimeRange span, TimeRange range)
{
	TimeRange inside = clip(span, range);
	if (span.start >= span.end)
		return 1;
	return inside.start < inside.end
		       ? (double)(inside.end - inside.start) / (double)(span.end - span.start)
		       : 0;
}

/* Adds up what lies in the range, going by the finest summaries at its edges. */
static void measure(Planner *planner, Pieces pieces)
{
	for (Piece *piece = pieces.start; piece < pieces.end; piece = piece->next) {
		const PieceInfo *info = info_of(planner, piece);
		double share = share_in_range(info->span, planner->request.range);
		if (!info->overlaps)
			continue;
		if (piece->has_all_children && (!info->header || (share < 1 && piece->level > 1))) {
			measure(planner, piece_children(piece));
		} else if (info->header && info->header->summary.level) {
			CounterSums sums = sums_of(planner, info->header);
			planner->weight += share * (double)sums.weight;
			planner->plan.samples += MIN(share * (double)sums.samples, 1e18);
		} else {
			planner->plan.samples += share * (double)info->size / BYTES_PER_SAMPLE;
		}
	}
}

/* Whether all the sample files under `top` still exist. */
static bool is_whole(const Piece *top)
{
	for (const Piece *piece = top; piece < top->next; piece++)
		if (piece->level && !piece->has_all_children)
			return false;
	return true;
}

/* True for a sample file, and for a summary whose subsample kept every sample. */
static bool has_all_samples(const Header *header)
{
	for (size_t i = 0; header->summary.level && i < header->counter_count; i++)
		if (header->summary.sums[i].deviation)
			return false;
	return true;
}

static void find_thinned(Planner *planner, Pieces pieces)
{
	for (Piece *piece = pieces.start; piece < pieces.end; piece = piece->next) {
		if (!planner->archive && is_whole(piece))
			continue;
		const PieceInfo *info = info_of(planner, piece);
		if (!info->overlaps || (info->header && has_all_samples(info->header)))
			continue;
		if (piece->has_all_children)
			find_thinned(planner, piece_children(piece));
		else
			planner->plan.thinned = span_join(planner->plan.thinned,
							  clip(info->span, planner->request.range));
	}
}

static bool serves_exactly(const ReadRequest *request, const PieceInfo *info)
{
	const SummaryInfo *summary = &info->header->summary;
	TimeRange range = time_range_in_slots(request->range, info->header->resolution);
	if (summary->level && request->detail == READ_VITALS)
		return (uint64_t)(info->span.end - info->span.start) / VITAL_STEPS <= request->step;
	if (summary->level && request->detail == READ_LOG)
		return share_in_range(info->span, range) >= 1;
	if (series_serves(summary, request->detail, request->step)) {
		TimeRange exact = summary_exact_range(summary, info->span, range);
		if (exact.start == range.start && exact.end == range.end)
			return true;
	} else if (summary->level && totals_serve(info->span, range, request->detail)) {
		return request->by_function || !summary->addresses_estimated;
	}
	return has_all_samples(info->header);
}

/* If no row weighs more than the whole divided by N, the variance is at most that of N draws. */
static bool serves_as_estimate(const Planner *planner, const PieceInfo *info)
{
	const ReadRequest *request = &planner->request;
	TimeRange range = time_range_in_slots(request->range, info->header->resolution);
	if (request->draws && totals_serve(info->span, range, request->detail))
		return true;
	bool needs_samples = request->detail & ~READ_LEAVES && request->detail != READ_TIMES;
	CounterSums sums = sums_of(planner, info->header);
	double variance = (double)sums.deviation * (double)sums.deviation;
	return request->draws && needs_samples &&
	       variance * (double)request->draws <= (double)sums.weight * planner->weight;
}

static void choose(Planner *planner, Pieces pieces)
{
	for (Piece *piece = pieces.start; piece < pieces.end; piece = piece->next) {
		const PieceInfo *info = info_of(planner, piece);
		planner->plan.span = span_join(planner->plan.span, info->span);
		if (!info->overlaps)
			continue;
		bool exact = !info->header || serves_exactly(&planner->request, info);
		/* Even a summary that kept every sample has no arcs. */
		bool is_complete = exact && !(planner->request.detail & READ_ARCS);
		if (piece->has_all_children &&
		    !(info->header && (is_complete || serves_as_estimate(planner, info)))) {
			choose(planner, piece_children(piece));
			continue;
		}
		Part part = { info->header, info->span, info->size, exact };
		g_array_append_val(planner->parts, part);
		g_array_append_val(planner->chosen, piece);
		planner->plan.exact &= exact;
	}
}

static bool list_members(Planner *planner, GError **error)
{
	planner->archive = archive_open(planner->path, error);
	if (!planner->archive)
		return false;
	size_t count = archive_sample_file_count(planner->archive);
	Piece *members = g_new0(Piece, count + 1);
	for (size_t i = 0; i < count; i++)
		members[i].next = &members[i + 1];
	planner->pieces = (Pieces){ members, members + count };
	return true;
}

static Planner *plan_once(const char *path, const ReadRequest *request, GError **error)
{
	Planner *planner = g_new(Planner, 1);
	*planner = (Planner){
		.plan = { .exact = true, .archived = g_file_test(path, G_FILE_TEST_IS_REGULAR) },
		.path = g_strdup(path),
		.request = *request,
		.parts = g_array_new(false, false, sizeof(Part)),
		.chosen = g_array_new(false, false, sizeof(Piece *)),
	};
	ReadPlan *plan = &planner->plan;
	if (!(plan->archived ? list_members(planner, error)
			     : pieces_list_path(path, &planner->pieces, error))) {
		read_plan_free(plan);
		return NULL;
	}
	plan->file_count = planner->pieces.end - planner->pieces.start;
	planner->info = g_new0(PieceInfo, plan->file_count);
	measure(planner, planner->pieces);
	find_thinned(planner, planner->pieces);
	choose(planner, planner->pieces);
	plan->parts = (const Part *)planner->parts->data;
	plan->part_count = planner->parts->len;
	return planner;
}

ReadPlan *read_plan_new(const char *path, const ReadRequest *request, GError **error)
{
	Planner *planner = plan_once(path, request, error);
	for (int attempts = 1; planner && planner->stale && attempts < MAX_ATTEMPTS; attempts++) {
		read_plan_free(&planner->plan);
		planner = plan_once(path, request, error);
	}
	return (ReadPlan *)planner;
}

Reader *read_plan_reader(const ReadPlan *plan, size_t index, GError **error)
{
	const Planner *planner = (const Planner *)plan;
	Reader *reader = open_piece(planner, g_array_index(planner->chosen, Piece *, index), error);
	if (reader)
		reader_set_step(reader, planner->request.step);
	return reader;
}
