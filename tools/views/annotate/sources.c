#include "tools/views/annotate/sources.h"

#include "tools/cli/command.h"
#include "tools/debuginfo/timed_opener.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_SOURCE_MIB = 64
};

struct Sources {
	SourcePaths paths;
	TimedOpener *opener;
	GHashTable *files; /* by the path in the debug info */
};

void source_paths_table(SourcePaths *paths, struct poptOption table[SOURCE_OPTION_TABLE_SIZE])
{
	table[0] = (struct poptOption){ .longName = "source-map",
					.argInfo = POPT_ARG_ARGV,
					.arg = &paths->maps,
					.descrip = "source that was built in OLD is now in NEW",
					.argDescrip = "OLD=NEW" };
	table[1] = (struct poptOption){ .longName = "source-dir",
					.argInfo = POPT_ARG_ARGV,
					.arg = &paths->directories,
					.descrip = "look for source under DIR first",
					.argDescrip = "DIR" };
	table[2] = (struct poptOption)POPT_TABLEEND;
}

bool source_paths_check(const SourcePaths *paths, GError **error)
{
	for (char **map = paths->maps; map && *map; map++) {
		const char *sign = strchr(*map, '=');
		if (!sign || sign == *map || !sign[1]) {
			g_set_error(error, USAGE_ERROR, 0, "--source-map: '%s' is not OLD=NEW",
				    *map);
			return false;
		}
	}
	for (char **directory = paths->directories; directory && *directory; directory++) {
		if (!g_file_test(*directory, G_FILE_TEST_IS_DIR)) {
			g_set_error(error, USAGE_ERROR, 0,
				    "--source-dir: there is no directory '%s'", *directory);
			return false;
		}
	}
	return true;
}

void source_paths_clear(SourcePaths *paths)
{
	g_clear_pointer(&paths->maps, g_strfreev);
	g_clear_pointer(&paths->directories, g_strfreev);
}

static void source_file_free(gpointer data)
{
	SourceFile *file = data;
	g_free(file->path);
	g_free(file->problem);
	g_free(file->text);
	g_ptr_array_unref(file->lines);
	g_free(file);
}

Sources *sources_new(const SourcePaths *paths)
{
	Sources *sources = g_new0(Sources, 1);
	if (paths)
		sources->paths = *paths;
	sources->opener = timed_opener_new(sources->paths.reader);
	sources->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_free);
	return sources;
}

void sources_free(Sources *sources)
{
	g_hash_table_unref(sources->files);
	timed_opener_free(sources->opener);
	g_free(sources);
}

/* NULL unless the map's OLD is whole directories at the start of `path`. */
static char *apply_map(const char *map, const char *path)
{
	const char *sign = strchr(map, '=');
	size_t length = sign - map;
	while (length && map[length - 1] == '/')
		length--;
	if (strncmp(path, map, length) != 0 || path[length] != '/')
		return NULL;
	return g_build_filename(sign + 1, path + length, NULL);
}

static GPtrArray *places_to_look(const SourcePaths *paths, const char *path)
{
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
	for (char **map = paths->maps; map && *map; map++) {
		char *mapped = apply_map(*map, path);
		if (mapped)
			g_ptr_array_add(places, mapped);
	}
	for (char **directory = paths->directories; directory && *directory; directory++)
		for (const char *rest = path; rest && *rest; rest = strchr(rest + 1, '/'))
			g_ptr_array_add(places, g_build_filename(*directory, rest, NULL));
	g_ptr_array_add(places, g_strdup(path));
	return places;
}

static void split_lines(SourceFile *file, size_t size)
{
	char *end = file->text + size;
	for (char *line = file->text; line < end;) {
		char *ending = memchr(line, '\n', end - line) ?: end;
		*ending = '\0';
		if (ending > line && ending[-1] == '\r')
			ending[-1] = '\0';
		bool has_order_mark = line == file->text && g_str_has_prefix(line, "\ufeff");
		g_ptr_array_add(file->lines, has_order_mark ? line + strlen("\ufeff") : line);
		line = ending + 1;
	}
}

static bool read_source(Sources *sources, SourceFile *file, const char *path, GError **error)
{
	int fd = timed_opener_open(sources->opener, path, error);
	if (fd < 0)
		return false;
	struct stat status;
	if (fstat(fd, &status) != 0 || status.st_size > (off_t)MAX_SOURCE_MIB << 20) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s is larger than %d MiB",
			    path, MAX_SOURCE_MIB);
		close(fd);
		return false;
	}
	file->path = g_strdup(path);
	file->mtime = status.st_mtime;
	file->mode = (int)(status.st_mode & DEFFILEMODE);
	file->text = g_malloc(status.st_size + 1);
	ssize_t size = read(fd, file->text, status.st_size);
	close(fd);
	split_lines(file, MAX(size, 0));
	return true;
}

const SourceFile *sources_get(Sources *sources, const char *path)
{
	SourceFile *file = g_hash_table_lookup(sources->files, path);
	if (file)
		return file;
	file = g_new0(SourceFile, 1);
	file->mode = DEFFILEMODE;
	file->lines = g_ptr_array_new();
	g_hash_table_insert(sources->files, g_strdup(path), file);

	g_autoptr(GPtrArray) places = places_to_look(&sources->paths, path);
	for (guint i = 0; i < places->len && !file->path; i++) {
		g_autoptr(GError) error = NULL;
		if (!read_source(sources, file, places->pdata[i], &error) && !file->problem &&
		    !g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
			file->problem = g_strdup(error->message);
	}
	if (!file->path && !file->problem)
		file->problem =
			g_strdup("the file was not found; if it has moved, use --source-dir "
				 "DIR or --source-map OLD=NEW");
	return file;
}

const char *source_file_line(const SourceFile *file, uint32_t number)
{
	return number >= 1 && number <= file->lines->len ? file->lines->pdata[number - 1] : "";
}
