#include "libsample/image/kernel_map.h"

#include "libsample/image/kallsyms.h"
#include "libsample/image/loaded_code.h"

/* An upper bound on the size of the kernel's text. Its real end is listed only late in kallsyms. */
#define TEXT_LIMIT ((uint64_t)128 << 20)
/*
 * On x86-64 only the kernel proper lies here. On arm64, modules and BPF programs can be close by.
 */
#define X86_KERNEL_START 0xffffffff80000000U
#define X86_KERNEL_END 0xffffffffc0000000U

enum {
	RETRIES = 4 /* between expiries, how many unknown addresses make us look for new code */
};

typedef struct {
	LoadedCode code;
	bool announced; /* by PERF_RECORD_KSYMBOL, so another record will tell of its end */
	bool listed;	/* only during refresh(): it is among the code loaded now */
	void *object;	/* made when it is first found */
} Region;

typedef struct {
	GArray *regions; /* by start */
	bool fresh;
} RegionList;

struct KernelMap {
	KernelMapOptions options;
	KernelRoots roots;
	void *core, *unknown;
	uint64_t text;
	RegionList modules, symbols;
	unsigned retries;
};

KernelMap *kernel_map_new(const KernelMapOptions *options)
{
	KernelMap *map = g_new0(KernelMap, 1);
	map->options = *options;
	map->roots = (KernelRoots){ g_strdup(options->procfs), g_strdup(options->sysfs),
				    g_strdup(options->cache) };
	map->modules.regions = g_array_new(FALSE, FALSE, sizeof(Region));
	map->symbols.regions = g_array_new(FALSE, FALSE, sizeof(Region));
	map->retries = RETRIES;
	return map;
}

static Region *region_at(const RegionList *list, size_t place)
{
	return &g_array_index(list->regions, Region, place);
}

static void release(const KernelMap *map, void *object)
{
	if (object)
		map->options.release(object);
}

static void remove_region(const KernelMap *map, RegionList *list, size_t place)
{
	release(map, region_at(list, place)->object);
	g_array_remove_index(list->regions, place);
}

static void free_regions(const KernelMap *map, RegionList *list)
{
	while (list->regions->len)
		remove_region(map, list, list->regions->len - 1);
	g_array_unref(list->regions);
}

void kernel_map_free(KernelMap *map)
{
	if (!map)
		return;
	free_regions(map, &map->modules);
	free_regions(map, &map->symbols);
	release(map, map->core);
	release(map, map->unknown);
	g_free((char *)map->roots.procfs);
	g_free((char *)map->roots.sysfs);
	g_free((char *)map->roots.cache);
	g_free(map);
}

/* How many regions start at or before `address`. */
static size_t rank_of(const RegionList *list, uint64_t address)
{
	size_t low = 0, high = list->regions->len;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (region_at(list, middle)->code.start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static Region *find_region(const RegionList *list, uint64_t address)
{
	size_t rank = rank_of(list, address);
	Region *region = rank ? region_at(list, rank - 1) : NULL;
	return region && address - region->code.start < region->code.size ? region : NULL;
}

/* Keeps the region that is there when it is the same code. */
static Region *put_region(const KernelMap *map, RegionList *list, const LoadedCode *code)
{
	size_t rank = rank_of(list, code->start);
	Region *old = rank ? region_at(list, rank - 1) : NULL;
	if (old && old->code.start == code->start) {
		if (old->code.size == code->size &&
		    (old->announced || g_str_equal(old->code.name, code->name)))
			return old;
		remove_region(map, list, --rank);
	}
	g_array_insert_vals(list->regions, rank, &(Region){ .code = *code }, 1);
	return region_at(list, rank);
}

/* Makes `list` match `loaded`, but keeps the announced regions. It frees `loaded`. */
static void refresh(const KernelMap *map, RegionList *list, GArray *loaded)
{
	for (size_t i = 0; i < loaded->len; i++)
		put_region(map, list, &g_array_index(loaded, LoadedCode, i))->listed = true;
	for (size_t i = list->regions->len; i--;) {
		Region *region = region_at(list, i);
		if (region->listed || region->announced)
			region->listed = false;
		else
			remove_region(map, list, i);
	}
	list->fresh = true;
	g_array_unref(loaded);
}

static void *find_loaded(KernelMap *map, uint64_t address, uint64_t *offset)
{
	if (!map->modules.fresh)
		refresh(map, &map->modules, loaded_modules(map->roots.procfs));
	Region *module = find_region(&map->modules, address);
	bool near_text = address - map->text < TEXT_LIMIT;
	if (module && near_text && module->code.start < map->text)
		module = NULL;

	Region *symbol = find_region(&map->symbols, address);
	if (!map->symbols.fresh && (symbol ? !symbol->announced : !module && !near_text)) {
		refresh(map, &map->symbols, loaded_bpf_functions());
		symbol = find_region(&map->symbols, address);
	}

	Region *region = symbol ? symbol : module;
	if (!region)
		return NULL;
	const LoadedCode *code = &region->code;
	if (!region->object)
		region->object = map->options.wrap(
			symbol ? kernel_image_new_symbol(code->name, code->size)
			       : kernel_image_new_module(&map->roots, code->name, code->size));
	*offset = address - code->start;
	return region->object;
}

bool kernel_map_is_hidden(KernelMap *map)
{
	if (!map->core) {
		g_autofree char *kallsyms = g_build_filename(map->roots.procfs, "kallsyms", NULL);
		map->text = kallsyms_address(kallsyms, KERNEL_TEXT_START);
		map->core = map->options.wrap(kernel_image_new_core(&map->roots, map->text == 0));
	}
	return map->text == 0;
}

void *kernel_map_find(KernelMap *map, uint64_t address, uint64_t *offset)
{
	*offset = 0;
	if (kernel_map_is_hidden(map))
		return map->core;

	bool near_text = address - map->text < TEXT_LIMIT;
	bool may_be_loaded = !near_text || address < X86_KERNEL_START || address >= X86_KERNEL_END;
	void *object = may_be_loaded ? find_loaded(map, address, offset) : NULL;
	if (object)
		return object;
	if (near_text && address < X86_KERNEL_END) {
		*offset = address - map->text;
		return map->core;
	}
	if (map->retries) {
		map->retries--;
		map->modules.fresh = map->symbols.fresh = false;
		object = find_loaded(map, address, offset);
	}
	if (!object && !map->unknown)
		map->unknown = map->options.wrap(kernel_image_new_unknown());
	return object ? object : map->unknown;
}

void kernel_map_add_symbol(KernelMap *map, uint64_t address, uint64_t size, const char *name)
{
	LoadedCode code = { .start = address, .size = size };
	g_strlcpy(code.name, name, sizeof code.name);
	kernel_map_remove_symbol(map, address);
	put_region(map, &map->symbols, &code)->announced = true;
}

void kernel_map_remove_symbol(KernelMap *map, uint64_t address)
{
	size_t rank = rank_of(&map->symbols, address);
	if (rank && region_at(&map->symbols, rank - 1)->code.start == address)
		remove_region(map, &map->symbols, rank - 1);
}

void kernel_map_expire(KernelMap *map)
{
	map->modules.fresh = map->symbols.fresh = false;
	map->retries = RETRIES;
}
