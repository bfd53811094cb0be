#include "libsample/store/history/reach.h"

#include "libsample/store/format/chunk.h"
#include "libsample/store/history/compaction.h"
#include "libsample/store/reader.h"
#include "libsample/store/retention.h"
#include "libsample/store/thinning.h"

#include <fcntl.h>
#include <unistd.h>

#define YEAR (365.0 * 86400 * NS_PER_SECOND)
/* Sample files that cover less time than this give no useful rate for a projection. */
#define MIN_TIME_FOR_RATE (60.0 * NS_PER_SECOND)

enum {
	LEVELS = SUMMARY_MAX_LEVEL + 1,
	PIECES_FOR_RATE = 8,
};

typedef struct {
	LevelReach reach;
	/* Of its newest pieces. */
	size_t piece_count;
	double size, time, samples, kept;
	double rate; /* bytes a ns */
} Level;

static TimeRange span_of(int directory, const Piece *piece)
{
	g_autoptr(Reader) reader = reader_open_at(directory, piece->name, 0, NULL);
	return reader ? reader_span(reader) : NO_SPAN;
}

static void add_to_rate(Level *level, int directory, const Piece *piece)
{
	g_autoptr(Reader) reader = reader_open_at(directory, piece->name, 0, NULL);
	TimeRange span = reader ? reader_span(reader) : NO_SPAN;
	if (!span.start)
		return;
	const Header *header = reader_header(reader);
	level->piece_count++;
	level->size += (double)piece->size;
	level->time += (double)(span.end - span.start);
	level->reach.step = MAX(level->reach.step, header->summary.step ?: header->resolution);
	level->kept += (double)header->summary.kept;
	for (size_t i = 0; header->summary.level && i < header->counter_count; i++)
		level->samples += (double)header->summary.sums[i].samples;
}

/* Appends the finest piece that is left for each period, oldest first. */
static void add_finest(GPtrArray *finest, Pieces pieces)
{
	for (Piece *piece = pieces.start; piece < pieces.end; piece = piece->next) {
		if (piece->has_all_children)
			add_finest(finest, piece_children(piece));
		else
			g_ptr_array_add(finest, piece);
	}
}

/* Going back from now, a level ends where a coarser piece is all that is left. */
static void find_reaches(Level *levels, int directory, Pieces pieces, Reach *reach)
{
	g_autoptr(GPtrArray) finest = g_ptr_array_new();
	add_finest(finest, pieces);
	size_t oldest[LEVELS] = { 0 }; /* one more than an index */
	for (size_t i = finest->len, level = 0; i > 0; i--) {
		level = MAX(level, ((Piece *)finest->pdata[i - 1])->level);
		oldest[level] = i;
	}
	for (size_t level = 0; level < LEVELS; level++)
		for (size_t i = oldest[level]; i && i <= finest->len && !levels[level].reach.since;
		     i++)
			levels[level].reach.since = span_of(directory, finest->pdata[i - 1]).start;

	for (size_t level = 0; level < LEVELS; level++)
		if (levels[level].reach.since)
			reach->span.start = levels[level].reach.since;
	for (size_t i = finest->len; i > 0 && !reach->span.end; i--)
		reach->span.end = span_of(directory, finest->pdata[i - 1]).end;
}

/* A level that has no piece yet will take a fraction of what the one below it does. */
static void find_rates(Level *levels)
{
	for (Level *level = levels; level < levels + LEVELS; level++) {
		level->reach.level = level - levels;
		level->reach.kept = level->samples > 0 ? level->kept / level->samples : 1;
		if (level->time > 0) {
			level->rate = level->size / level->time;
		} else if (level > levels) {
			level->rate = level[-1].rate / PIECES_PER_SUMMARY;
			level->reach.kept = level[-1].reach.kept / PIECES_PER_SUMMARY;
		}
	}
}

/*
 * Sets the projected reach of each level up to `top`, if a share is `unit` bytes. Level `top`
 * reaches the horizon. Returns the size of all.
 */
static double share_out(Level *levels, size_t top, double horizon, double unit)
{
	double reach = 0, size = 0;
	for (size_t i = 0; i <= top; i++) {
		double own =
			i < top ? unit * (i ? 1 : SAMPLE_FILE_SHARES) / levels[i].rate : horizon;
		reach = MIN(reach + own, horizon);
		levels[i].reach.projected = (uint64_t)reach;
		size += reach * levels[i].rate;
	}
	return size;
}

/*
 * Projects how thinning will divide the room once the session is as old as its bounds allow, or a
 * year old. It finds by bisection the largest share that fits.
 */
static void project(Level *levels, Retention bounds, TimeRange span)
{
	double horizon = bounds.max_age ? (double)MIN(bounds.max_age, INT64_MAX)
					: MAX(YEAR, (double)(span.end - span.start));
	double max_size = (double)(bounds.max_size ?: UINT64_MAX);
	size_t top = 0;
	for (double length = levels->time / (double)levels->piece_count * PIECES_PER_SUMMARY;
	     length <= horizon / FILES_PER_RETENTION && top < SUMMARY_MAX_LEVEL;
	     length *= PIECES_PER_SUMMARY)
		top++;
	horizon = MIN(horizon, max_size / levels[top].rate);
	double low = 0, high = MIN(max_size, horizon * levels->rate);
	for (int round = 0; round < 64; round++) {
		double unit = (low + high) / 2;
		*(share_out(levels, top, horizon, unit) <= max_size ? &low : &high) = unit;
	}
	share_out(levels, top, horizon, low);
}

bool reach_of(const char *path, Retention bounds, Reach *reach, GError **error)
{
	g_auto(Pieces) pieces = { 0 };
	if (!pieces_list_path(path, &pieces, error))
		return false;
	int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return store_fail_to_read(error, "read", path);
	*reach = (Reach){ pieces_measure(&pieces, directory),
			  .file_count = pieces.end - pieces.start };
	Level levels[LEVELS] = { 0 };
	for (const Piece *after = pieces.end; after > pieces.start; after--) {
		Level *level = &levels[after[-1].level];
		level->reach.size += after[-1].size;
		if (level->piece_count < PIECES_FOR_RATE)
			add_to_rate(level, directory, after - 1);
	}
	find_reaches(levels, directory, pieces, reach);
	close(directory);

	find_rates(levels);
	if ((bounds.max_size || bounds.max_age) && levels->time >= MIN_TIME_FOR_RATE)
		project(levels, bounds, reach->span);
	uint64_t projected = 0;
	for (const Level *level = levels; level < levels + LEVELS; level++) {
		if (level->reach.since || level->reach.projected > projected)
			reach->levels[reach->level_count++] = level->reach;
		projected = MAX(projected, level->reach.projected);
	}
	return true;
}
