#include "libsample/image/perf_map.h"

#include "libsample/image/byte_source.h"
#include "libsample/image/code_history.h"
#include "libsample/image/long_name.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
	BLOCK = 64 << 10,
	MAX_FILE_SIZE = 256 << 20,
	MAX_WHOLE_SIZE = 1 << 20, /* a larger map is narrowed, as its index takes about its size */
	TAIL = 256,
};

struct PerfMap {
	ByteSource source;
	struct timespec mtime;
	uint64_t consumed; /* up to the end of the last whole line */
	/*
	 * The bytes before `consumed`. If they change, the file was rewritten and not appended to.
	 */
	char tail[TAIL];
	CodeHistory history;
	uint64_t narrowed_to; /* a hash of the wanted addresses; 0 while all lines are kept */
	bool too_large;
	GString *line;
};

PerfMap *perf_map_new(int fd)
{
	PerfMap *map = g_new0(PerfMap, 1);
	map->source.fd = fd;
	map->line = g_string_new(NULL);
	return map;
}

void perf_map_free(PerfMap *map)
{
	if (!map)
		return;
	close(map->source.fd);
	code_history_clear(&map->history);
	g_string_free(map->line, TRUE);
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
static void read_lines(PerfMap *map, Addresses wanted)
{
	g_autofree char *block = g_malloc(BLOCK);
	for (bool more = true; more;) {
		size_t size = byte_source_read(&map->source, map->consumed, block, BLOCK);
		char *line = block;
		for (char *end; (end = memchr(line, '\n', block + size - line)); line = end + 1) {
			*end = '\0';
			uint64_t start, length;
			if (parse_line(line, &start, &length) &&
			    (!map->narrowed_to || addresses_any_within(wanted, start, length)))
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

bool perf_map_update(PerfMap *map, Addresses wanted)
{
	struct stat status;
	if (fstat(map->source.fd, &status) != 0)
		return false;
	map->too_large = status.st_size > MAX_FILE_SIZE;
	bool same_size = (uint64_t)status.st_size == map->source.size;
	bool changed = !same_size || status.st_mtim.tv_sec != map->mtime.tv_sec ||
		       status.st_mtim.tv_nsec != map->mtime.tv_nsec;
	uint64_t narrowed_to =
		status.st_size > MAX_WHOLE_SIZE
			? XXH3_64bits(wanted.at, wanted.count * sizeof *wanted.at) | 1
			: 0;
	if (map->too_large || (!changed && narrowed_to == map->narrowed_to))
		return false;
	map->source.size = status.st_size;
	map->mtime = status.st_mtim;

	char tail[TAIL];
	read_tail(map, tail);
	if (same_size || narrowed_to != map->narrowed_to || memcmp(tail, map->tail, TAIL) != 0) {
		code_history_clear(&map->history);
		map->consumed = 0;
	}
	map->narrowed_to = narrowed_to;
	read_lines(map, wanted);
	read_tail(map, map->tail);
	return changed;
}

static bool find(PerfMap *map, uint64_t address, size_t most_layers, Function *function)
{
	CodeLayers layers;
	if (map->too_large || !code_history_find(&map->history, address, &layers) ||
	    layers.count > most_layers)
		return false;
	uint64_t record = layers.pieces[layers.count - 1]->record;
	long_name_read(&map->source, record, '\n', map->line);

	uint64_t start, size;
	const char *name = parse_line(map->line->str, &start, &size);
	*function = (Function){ .start = layers.start,
				.size = layers.end - layers.start,
				.name = name,
				.source = NAMES_PERF_MAP };
	/* The file may have been written anew this very moment. */
	return name && address - start < size;
}

bool perf_map_find(PerfMap *map, uint64_t address, Function *function)
{
	return find(map, address, SIZE_MAX, function);
}

bool perf_map_find_only(PerfMap *map, uint64_t address, Function *function)
{
	return find(map, address, 1, function);
}

bool perf_map_is_over_limit(const PerfMap *map)
{
	return map->too_large || map->history.overflowed;
}

size_t perf_map_memory(const PerfMap *map)
{
	return sizeof *map + code_history_memory(&map->history);
}
