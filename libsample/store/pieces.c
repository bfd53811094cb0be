#include "libsample/store/pieces.h"

#include "libsample/store/error.h"
#include "libsample/store/header.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_LISTINGS = 100
};

bool piece_parse_name(const char *name, Piece *piece)
{
	uint64_t numbers[4];
	size_t count = 0;
	char *rest = (char *)name;
	do {
		rest += count > 0;
		if (!g_ascii_isdigit(*rest))
			return false;
		numbers[count++] = strtoull(rest, &rest, 10);
	} while (*rest == '-' && count < G_N_ELEMENTS(numbers));

	if (count == 2 && g_str_equal(rest, SAMPLE_SUFFIX)) {
		*piece = (Piece){ .run = numbers[0], .first = numbers[1], .last = numbers[1] };
		return true;
	}
	if (count != 4 || !g_str_equal(rest, SUMMARY_SUFFIX))
		return false;
	*piece = (Piece){
		.run = numbers[0], .first = numbers[1], .last = numbers[2], .level = numbers[3]
	};
	return piece->first <= piece->last && numbers[3] && numbers[3] <= SUMMARY_MAX_LEVEL;
}

char *piece_summary_name(const Piece *piece)
{
	return g_strdup_printf("%06" PRIu64 "-%06" PRIu64 "-%06" PRIu64 "-%u" SUMMARY_SUFFIX,
			       piece->run, piece->first, piece->last, piece->level);
}

static int compare_pieces(const void *first, const void *second)
{
	const Piece *a = first, *b = second;
	if (a->run != b->run)
		return a->run < b->run ? -1 : 1;
	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	if (a->last != b->last)
		return a->last > b->last ? -1 : 1;
	return a->level != b->level ? (int)b->level - (int)a->level : strcmp(a->name, b->name);
}

/* `summaries` gets a hash of the names of the summaries that were listed. */
static bool list_once(int directory, Pieces *pieces, uint64_t *summaries)
{
	struct dirent **entries;
	int count = scandirat(directory, ".", &entries, NULL, NULL);
	if (count < 0)
		return false;
	pieces->start = pieces->end = g_new(Piece, count + 1);
	*summaries = 0;
	for (int i = 0; i < count; i++) {
		Piece *piece = pieces->end;
		if (piece_parse_name(entries[i]->d_name, piece)) {
			piece->name = g_strdup(entries[i]->d_name);
			*summaries += piece->level ? g_str_hash(piece->name) : 0;
			pieces->end++;
		}
		free(entries[i]);
	}
	free(entries);
	return true;
}

/* A file that is replaced while the directory is read may be listed twice. */
static void drop_repeats(Pieces *pieces)
{
	Piece *kept = pieces->start;
	for (Piece *piece = pieces->start; piece < pieces->end; piece++) {
		if (kept > pieces->start && g_str_equal(kept[-1].name, piece->name))
			g_free(piece->name);
		else
			*kept++ = *piece;
	}
	pieces->end = kept;
}

/* Sets `next` and `has_all_children` of a piece of the sorted list, and of all those under it. */
static void nest(Piece *piece, const Piece *end)
{
	Piece *child = piece + 1;
	uint64_t wanted = piece->first;
	piece->has_all_children = true;
	for (; child < end && child->run == piece->run && child->last <= piece->last &&
	       child->level < piece->level;
	     child = child->next) {
		nest(child, end);
		piece->has_all_children &= child->first == wanted;
		wanted = child->last + 1;
	}
	piece->has_all_children &= wanted > piece->last;
	piece->next = child;
}

bool pieces_list(int directory, Pieces *pieces)
{
	/*
	 * A listing is no snapshot: it may miss a new summary, and then also the files that were
	 * thinned in its favour. The next listing would show that summary, so list until two in a
	 * row have the same summaries.
	 */
	*pieces = (Pieces){ 0 };
	uint64_t before = 0, summaries = 0;
	for (int listings = 0; listings < 2 || (summaries != before && listings < MAX_LISTINGS);
	     listings++) {
		before = summaries;
		pieces_clear(pieces);
		if (!list_once(directory, pieces, &summaries))
			return false;
	}
	qsort(pieces->start, pieces->end - pieces->start, sizeof(Piece), compare_pieces);
	drop_repeats(pieces);
	for (Piece *piece = pieces->start; piece < pieces->end; piece = piece->next)
		nest(piece, pieces->end);
	return true;
}

bool pieces_list_path(const char *directory, Pieces *pieces, GError **error)
{
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool listed = (fd >= 0 && pieces_list(fd, pieces)) ||
		      store_fail_to_read(error, "read", directory);
	if (fd >= 0)
		close(fd);
	return listed;
}

void pieces_clear(Pieces *pieces)
{
	for (Piece *piece = pieces->start; piece < pieces->end; piece++)
		g_free(piece->name);
	g_free(pieces->start);
	*pieces = (Pieces){ 0 };
}

uint64_t pieces_measure(Pieces *pieces, int directory)
{
	uint64_t size = 0;
	for (Piece *piece = pieces->start; piece < pieces->end; piece++) {
		struct stat status;
		if (fstatat(directory, piece->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		piece->size = status.st_size;
		piece->changed = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
		size += piece->size;
	}
	return size;
}
