#include "tools/debuginfo/hints.h"

#include "tools/debuginfo/debian_package.h"

#include <glib.h>

typedef struct {
	const char *executable; /* a pattern for its last part */
	const char *for_names;
	const char *for_stacks;
} RuntimeHints;

static const RuntimeHints runtimes[] = {
	{ "node*", "Run node with --perf-basic-prof --interpreted-frames-native-stack.", NULL },
	{ "java",
	  "Run java with -XX:+PreserveFramePointer, and `jcmd PID Compiler.perfmap` before the recording ends.",
	  "Run java with -XX:+PreserveFramePointer." },
	{ "dotnet", "Set DOTNET_PerfMapEnabled=1.", NULL },
	{ "*", "Have the runtime write a perf map (/tmp/perf-PID.map) or a jitdump.",
	  "Have the runtime keep frame pointers in the code it generates." },
};

static const RuntimeHints *runtime_of(const char *executable)
{
	g_autofree char *name = g_path_get_basename(executable ? executable : "");
	const RuntimeHints *runtime = runtimes;
	while (!g_pattern_match_simple(runtime->executable, name))
		runtime++;
	return runtime;
}

static char *hint_for_stripped(const ImageInfo *image)
{
	g_autofree char *package = package_owning("/", image);
	if (!package)
		return g_strdup(
			"Build it without stripping, or give its debug file with --symbol-path.");
	g_autofree char *symbols = package_with_symbols("/", package);
	return g_strdup_printf("Install %s%s, or set DEBUGINFOD_URLS.",
			       symbols ? "" : "the debug symbols of the package ",
			       symbols ?: package);
}

char *hint_for_unnamed(const ImageInfo *image, const char *executable)
{
	switch (image->kind) {
	case IMAGE_ANONYMOUS:
	case IMAGE_JIT:
		return g_strdup(runtime_of(executable)->for_names);
	case IMAGE_MODULE:
		return g_strdup(
			"It was unloaded before its names were read, or the kernel does not list it.");
	case IMAGE_KERNEL:
		return g_strdup("Record as root, with kernel.kptr_restrict below 2.");
	case IMAGE_VDSO:
		return g_strdup("Install the kernel's debug package.");
	default:
		return hint_for_stripped(image);
	}
}

char *hint_for_truncated(const ImageInfo *image, const char *executable)
{
	if (image->kind == IMAGE_ANONYMOUS || image->kind == IMAGE_JIT)
		return g_strdup(runtime_of(executable)->for_stacks);
	/* Distributions build everything with unwind tables. */
	if (image->kind == IMAGE_USER && !g_str_has_prefix(image->path, "/usr/"))
		return g_strdup(
			"If it has no unwind tables, build it with -fasynchronous-unwind-tables.");
	return NULL;
}

char *hint_for_interpreter(const char *function)
{
	static const struct {
		const char *loop;
		const char *hint;
	} interpreters[] = {
		{ "vm_exec_core", "Ruby functions have names only when compiled by --yjit-perf." },
		{ "Perl_runops_standard",
		  "Perl does not tell profilers the names of its functions." },
		{ "luaV_execute", "Lua does not tell profilers the names of its functions." },
	};
	for (size_t i = 0; function && i < G_N_ELEMENTS(interpreters); i++)
		if (g_str_equal(function, interpreters[i].loop))
			return g_strdup(interpreters[i].hint);
	return NULL;
}

const char *name_source_label(NameSource source)
{
	static const char *const labels[] = {
		[NAMES_NONE] = "none",
		[NAMES_UNWIND_ENTRY] = "unwind-entries",
		[NAMES_SYMTAB] = "symtab",
		[NAMES_DYNSYM] = "dynsym",
		[NAMES_PLT] = "plt",
		[NAMES_MINI_DEBUG_INFO] = "minidebuginfo",
		[NAMES_GO_TABLE] = "go-table",
		[NAMES_KALLSYMS] = "kallsyms",
		[NAMES_PERF_MAP] = "perf-map",
		[NAMES_JITDUMP] = "jitdump",
		[NAMES_DEBUG_FILE] = "debug-file",
		[NAMES_IMPORTED] = "imported",
		[NAMES_RUNTIME] = "runtime",
		[NAMES_GNAT] = "ada-symbols",
	};
	return (size_t)source < G_N_ELEMENTS(labels) ? labels[source] : "other";
}
