#include "tools/debuginfo/options.h"

#include <errno.h>
#include <unistd.h>

void debug_options_table(DebugOptions *options, struct poptOption table[DEBUG_OPTION_TABLE_SIZE])
{
	const struct poptOption rows[DEBUG_OPTION_TABLE_SIZE] = {
		{ "symbol-path", 0, POPT_ARG_ARGV, &options->symbol_paths, 0,
		  "a binary or debug file, or a directory of them (repeatable)", "PATH" },
		{ "sysroot", 0, POPT_ARG_STRING, &options->sysroot, 0,
		  "a copy of the recorded machine's files", "DIR" },
		{ "vmlinux", 0, POPT_ARG_STRING, &options->vmlinux, 0,
		  "the kernel with its debug info", "FILE" },
		POPT_TABLEEND,
	};
	memcpy(table, rows, sizeof rows);
}

void debug_options_clear(DebugOptions *options)
{
	g_strfreev(options->symbol_paths);
	g_free(options->sysroot);
	g_free(options->vmlinux);
	*options = (DebugOptions){ 0 };
}

static bool check_path(const char *option, const char *path, GError **error)
{
	if (!path || access(path, R_OK) == 0)
		return true;
	int cause = errno;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "%s %s: %s", option, path,
		    g_strerror(cause));
	return false;
}

/* As in $PATH, colons part several paths, unless there is a file of that very name. */
static GStrv split_paths(char **arguments)
{
	GPtrArray *paths = g_ptr_array_new();
	for (char **argument = arguments; argument && *argument; argument++) {
		g_auto(GStrv) parts =
			g_strsplit(*argument, ":", access(*argument, F_OK) == 0 ? 1 : 0);
		for (char **part = parts; *part; part++)
			if (**part)
				g_ptr_array_add(paths, g_strdup(*part));
	}
	g_ptr_array_add(paths, NULL);
	return (GStrv)g_ptr_array_free(paths, FALSE);
}

bool debug_options_copy(const DebugOptions *from, DebugOptions *to, GError **error)
{
	static const DebugOptions none;
	from = from ? from : &none;
	*to = (DebugOptions){ split_paths(from->symbol_paths), g_strdup(from->sysroot),
			      g_strdup(from->vmlinux), from->progress, from->no_downloads };
	for (char **path = to->symbol_paths; *path; path++)
		if (!check_path("--symbol-path", *path, error))
			return false;
	return check_path("--sysroot", to->sysroot, error) &&
	       check_path("--vmlinux", to->vmlinux, error);
}
