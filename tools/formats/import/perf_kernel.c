#include "tools/formats/import/perf_kernel.h"

#include "daemon/collect/named_image.h"
#include "libsample/image/kallsyms.h"
#include "libsample/image/loaded_code.h"
#include "tools/formats/import/find_binary.h"
#include "tools/formats/import/saved_kernel.h"

#include <sys/utsname.h>
#include <time.h>

#define KERNEL_PATH "[kernel.kallsyms]"
#define RUNNING_KALLSYMS "/proc/kallsyms"

static const KernelRoots running = { "/proc", "/sys", NULL };

typedef struct {
	uint64_t start, end;
	Image *image;
} CodeRange;

struct PerfKernel {
	Import *import;
	const PerfHeader *header;
	bool same_boot;
	GArray *loaded; /* the modules of the running kernel */
	CodeRange core; /* empty until perf tells of it */
	GArray *others; /* modules and BPF programs, the newest last */
	Image *unknown;
	bool named, sampled;
};

static bool is_same_boot(const PerfHeader *header, int64_t written)
{
	struct utsname here;
	struct timespec up;
	uname(&here);
	clock_gettime(CLOCK_BOOTTIME, &up);
	return g_strcmp0(header->host, here.nodename) == 0 &&
	       g_strcmp0(header->kernel_release, here.release) == 0 &&
	       written >= time(NULL) - up.tv_sec;
}

static void range_clear(void *range)
{
	g_clear_pointer(&((CodeRange *)range)->image, image_unref);
}

PerfKernel *perf_kernel_new(Import *import, const PerfHeader *header, int64_t written)
{
	PerfKernel *kernel = g_new(PerfKernel, 1);
	*kernel = (PerfKernel){
		.import = import,
		.header = header,
		.same_boot = is_same_boot(header, written),
		.loaded = loaded_modules(running.procfs),
		.others = g_array_new(false, false, sizeof(CodeRange)),
		.unknown = named_image_of_kernel(kernel_image_new_unknown()),
	};
	g_array_set_clear_func(kernel->others, range_clear);
	return kernel;
}

void perf_kernel_free(PerfKernel *kernel)
{
	range_clear(&kernel->core);
	g_array_unref(kernel->others);
	g_array_unref(kernel->loaded);
	image_unref(kernel->unknown);
	g_free(kernel);
}

static Identity identity_of(const PerfKernel *kernel, const MapRecord *map, const char *path)
{
	const Identity *listed = g_hash_table_lookup(kernel->header->build_ids, path);
	return listed ? *listed : map->file.identity;
}

/*
 * perf stores no build-ids when it compresses or writes to a pipe. The code is then taken for the
 * running one if it lies at the same address in the same boot.
 */
static bool is_running(const PerfKernel *kernel, const Identity *recorded, const KernelImage *image,
		       bool same_address)
{
	if (recorded->kind == IDENTITY_NONE)
		return kernel->same_boot && same_address;
	return is_recorded_build(recorded, &kernel_image_info(image)->identity);
}

/*
 * Gives the path of the recorded kernel's kallsyms, or NULL. If that kernel is the running one, it
 * also sets `identity`.
 */
static char *find_kallsyms(const PerfKernel *kernel, Identity *identity, const char *anchor,
			   uint64_t address)
{
	if (kernel->import->options->kallsyms)
		return g_strdup(kernel->import->options->kallsyms);
	g_autoptr(KernelImage) core = kernel_image_new_core(&running, true);
	uint64_t now = kallsyms_address(RUNNING_KALLSYMS, anchor);
	if (now && is_running(kernel, identity, core, now == address)) {
		*identity = kernel_image_info(core)->identity;
		return g_strdup(RUNNING_KALLSYMS);
	}
	return identity->kind ? perf_cache_path(identity, "kallsyms") : NULL;
}

/* The mapping's name ends with a symbol, whose address stands in place of an offset. */
static void add_core(PerfKernel *kernel, const MapRecord *map)
{
	if (map->offset == 0)
		return;
	const char *anchor = map->file.path + strlen(KERNEL_PATH);
	Identity identity = identity_of(kernel, map, KERNEL_PATH);
	g_autofree char *kallsyms = find_kallsyms(kernel, &identity, anchor, map->offset);
	uint64_t listed = kallsyms ? kallsyms_address(kallsyms, anchor) : 0;
	uint64_t start = map->offset;
	kernel->named = listed;
	if (listed)
		start += kallsyms_address(kallsyms, KERNEL_TEXT_START) - listed;
	/* Only on x86 is _text known to be _stext. Offsets from elsewhere must never get names. */
	else if (!g_str_equal(anchor, KERNEL_TEXT_START) &&
		 g_strcmp0(kernel->header->architecture, "x86_64") != 0)
		identity.kind = identity.size = 0;
	range_clear(&kernel->core);
	kernel->core = (CodeRange){ start, map->end,
				    saved_kernel_image(&identity, listed ? kallsyms : NULL) };
}

/* "/lib/modules/.../snd-pcm.ko.xz" and "[snd_pcm]" are both snd_pcm. */
static char *module_name(const char *path)
{
	g_autofree char *file = g_path_get_basename(path + (*path == '['));
	return g_strdelimit(g_strndup(file, strcspn(file, ".]")), "-", '_');
}

static Image *module_image(const PerfKernel *kernel, const MapRecord *map)
{
	g_autofree char *name = module_name(map->file.path);
	Identity identity = identity_of(kernel, map, map->file.path);
	for (size_t i = 0; i < kernel->loaded->len; i++) {
		const LoadedCode *module = &g_array_index(kernel->loaded, LoadedCode, i);
		if (!g_str_equal(module->name, name))
			continue;
		g_autoptr(KernelImage) image =
			kernel_image_new_module(&running, name, module->size);
		if (is_running(kernel, &identity, image, module->start == map->start))
			return named_image_of_kernel(g_steal_pointer(&image));
	}
	g_autofree char *path = g_strdup_printf("[%s]", name);
	return image_new(&(ImageInfo){ IMAGE_MODULE, path, .identity = identity }, NULL, NULL);
}

void perf_kernel_add_map(PerfKernel *kernel, const MapRecord *map)
{
	if (g_str_has_prefix(map->file.path, KERNEL_PATH))
		add_core(kernel, map);
	else
		g_array_append_vals(kernel->others,
				    &(CodeRange){ map->start, map->end, module_image(kernel, map) },
				    1);
}

void perf_kernel_add_symbol(PerfKernel *kernel, const KernelSymbolRecord *symbol)
{
	for (size_t i = kernel->others->len; i-- > 0;)
		if (g_array_index(kernel->others, CodeRange, i).start == symbol->address)
			g_array_remove_index(kernel->others, i);
	if (symbol->removed)
		return;
	CodeRange range = { symbol->address, symbol->address + symbol->size,
			    named_image_of_kernel(
				    kernel_image_new_symbol(symbol->name, symbol->size)) };
	g_array_append_val(kernel->others, range);
}

static bool holds(const CodeRange *range, uint64_t address)
{
	return address >= range->start && address < range->end;
}

Frame perf_kernel_frame(PerfKernel *kernel, uint64_t address)
{
	kernel->sampled = true;
	if (holds(&kernel->core, address))
		return (Frame){ kernel->core.image, address - kernel->core.start, false };
	/* A module's size counts data that may lie elsewhere, so the nearest start wins. */
	const CodeRange *best = NULL;
	for (size_t i = 0; i < kernel->others->len; i++) {
		const CodeRange *range = &g_array_index(kernel->others, CodeRange, i);
		if (holds(range, address) && (!best || range->start >= best->start))
			best = range;
	}
	return best ? (Frame){ best->image, address - best->start, false }
		    : (Frame){ kernel->unknown, 0, false };
}

bool perf_kernel_is_running(const PerfKernel *kernel)
{
	return kernel->same_boot;
}

void perf_kernel_add_notes(const PerfKernel *kernel)
{
	if (kernel->sampled && !kernel->named)
		import_note(
			kernel->import,
			"No names for the kernel: it is not the one running here, or its addresses are hidden from this user. Import again with --kallsyms and a copy from the recorded machine.");
}
