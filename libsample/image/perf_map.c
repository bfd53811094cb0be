#include "libsample/image/perf_map.h"

#include "libsample/image/byte_source.h"
#include "libsample/image/code_history.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	BLOCK = 64 << 10,
	LONGEST_LINE = 4096, /* the rest of a name is cut */
	MAX_FILE_SIZE = 256 << 20,
	TAIL = 256,
};

struct PerfMap {
	ByteSource source;
	struct timespec mtime;
	uint64_t consumed; /* up to the end of the last whole line */
	char tail[TAIL];   /* what lay before that, to tell an addition from a new start */
	CodeHistory history;
	char line[LONGEST_LINE];
};

PerfMap *perf_map_new(int fd)
{
	PerfMap *map = g_new0(PerfMap, 1);
	map->source.fd = fd;
	return map;
}

void perf_map_free(PerfMap *map)
{
	if (!map)
		return;
	close(map->source.fd);
	code_history_clear(&map->history);
	g_free(map);
}

static bool take_hex(char **text, uint64_t *value)
{
	char *start = *text + strspn(*text, " \t");
	*value = strtoull(start, text, 16);
	return g_ascii_isxdigit(*start) && (**text == ' ' || **text == '\t');
}

/* The name, or NULL for a line of another form. */
static const char *parse_line(char *line, uint64_t *start, uint64_t *size)
{
	if (g_str_has_prefix(line, "\xef\xbb\xbf"))
		line += 3;
	if (!take_hex(&line, start) || !take_hex(&line, size))
		return NULL;
	return *g_strstrip(line) ? line : NULL;
}

/* A line that is not yet finished waits for its newline. */
static void read_lines(PerfMap *map)
{
	g_autofree char *block = g_malloc(BLOCK);
	for (bool more = true; more;) {
		size_t size = byte_source_read(&map->source, map->consumed, block, BLOCK);
		char *line = block;
		for (char *end; (end = memchr(line, '\n', block + size - line)); line = end + 1) {
			*end = '\0';
			uint64_t start, length;
			if (parse_line(line, &start, &length))
				code_history_add(&map->history, start, length, 0,
						 map->consumed + (line - block));
		}
		map->consumed += line == block && size == BLOCK ? BLOCK : line - block;
		more = size == BLOCK && !map->history.overflowed;
	}
}

static void read_tail(const PerfMap *map, char tail[TAIL])
{
	size_t size = MIN(map->consumed, TAIL);
	memset(tail, 0, TAIL);
	byte_source_read(&map->source, map->consumed - size, tail, size);
}

static bool update(PerfMap *map)
{
	struct stat status;
	if (fstat(map->source.fd, &status) != 0 || status.st_size > MAX_FILE_SIZE)
		return false;
	bool same_size = (uint64_t)status.st_size == map->source.size;
	if (same_size && status.st_mtim.tv_sec == map->mtime.tv_sec &&
	    status.st_mtim.tv_nsec == map->mtime.tv_nsec)
		return true;
	map->source.size = status.st_size;
	map->mtime = status.st_mtim;

	char tail[TAIL];
	read_tail(map, tail);
	if (same_size || memcmp(tail, map->tail, TAIL) != 0) {
		code_history_clear(&map->history);
		map->consumed = 0;
	}
	read_lines(map);
	read_tail(map, map->tail);
	return true;
}

bool perf_map_find(PerfMap *map, uint64_t address, Function *function)
{
	CodeLayers layers;
	if (!update(map) || !code_history_find(&map->history, address, &layers))
		return false;
	uint64_t record = layers.pieces[layers.count - 1]->record;
	size_t length = byte_source_read(&map->source, record, map->line, sizeof map->line - 1);
	map->line[length] = '\0';
	map->line[strcspn(map->line, "\n")] = '\0';

	uint64_t start, size;
	const char *name = parse_line(map->line, &start, &size);
	*function = (Function){ .start = layers.start,
				.size = layers.end - layers.start,
				.name = name,
				.source = NAMES_PERF_MAP };
	/* The file may have been written anew this very moment. */
	return name && address - start < size;
}
