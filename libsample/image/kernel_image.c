#include "libsample/image/kernel_image.h"

#include "libsample/image/cache_file.h"
#include "libsample/image/identity.h"
#include "libsample/image/kallsyms.h"
#include "libsample/image/loaded_code.h"

#include <elf.h>
#include <xxhash.h>

#if defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

enum {
	/* The cache holds the functions of this much code in each piece. */
	SLICE_SIZE = 256 << 10,
	MOST_CACHED_CODE = 128 << 20,
};

struct KernelImage {
	ImageInfo info;
	char *symbol; /* when it is one function */
	char *module;
	char *procfs, *sysfs, *cache;
	bool is_hidden;
	bool has_unread_functions;
	GBytes *functions; /* all of them, once kallsyms has been read */
	CacheFile *cache_file;
	/* Those read from `cache_file`, by number. NULL before the first lookup. */
	GHashTable *slices;
};

static KernelImage *allocate(ImageKind kind, const char *label, uint64_t size)
{
	KernelImage *image = g_new0(KernelImage, 1);
	image->info = (ImageInfo){
		.kind = kind,
		.path = g_strdup_printf("[%s]", label),
		.machine = OWN_MACHINE,
		.size = size,
	};
	return image;
}

static Identity read_build_id(const KernelImage *image)
{
	g_autofree char *path = image->module
					? g_build_filename(image->sysfs, "module", image->module,
							   "notes", ".note.gnu.build-id", NULL)
					: g_build_filename(image->sysfs, "kernel", "notes", NULL);
	g_autofree char *notes = NULL;
	size_t size = 0;
	g_file_get_contents(path, &notes, &size, NULL);
	return identity_from_notes(notes, size, 4);
}

static void set_roots(KernelImage *image, const KernelRoots *roots)
{
	image->procfs = g_strdup(roots->procfs);
	image->sysfs = g_strdup(roots->sysfs);
	image->cache = g_strdup(roots->cache);
	image->info.identity = read_build_id(image);
}

KernelImage *kernel_image_new_core(const KernelRoots *roots, bool hidden)
{
	KernelImage *image = allocate(IMAGE_KERNEL, "kernel", 0);
	image->is_hidden = hidden;
	image->has_unread_functions = !hidden;
	set_roots(image, roots);
	return image;
}

KernelImage *kernel_image_new_module(const KernelRoots *roots, const char *name, uint64_t size)
{
	KernelImage *image = allocate(IMAGE_MODULE, name, size);
	image->module = g_strdup(name);
	image->has_unread_functions = true;
	set_roots(image, roots);
	return image;
}

KernelImage *kernel_image_new_symbol(const char *name, uint64_t size)
{
	KernelImage *image = allocate(IMAGE_MODULE,
				      g_str_has_prefix(name, "bpf_") ? "bpf" : "kernel-stub", size);
	image->symbol = g_strdup(name);
	/* A program's name holds a hash of its instructions. */
	uint64_t hash = XXH3_64bits(name, strlen(name));
	image->info.identity = (Identity){ .kind = IDENTITY_CONTENT_HASH, .size = sizeof hash };
	memcpy(image->info.identity.bytes, &hash, sizeof hash);
	return image;
}

KernelImage *kernel_image_new_unknown(void)
{
	return allocate(IMAGE_MODULE, "kernel-unknown", 0);
}

void kernel_image_free(KernelImage *image)
{
	if (!image)
		return;
	g_free((char *)image->info.path);
	g_free(image->symbol);
	g_free(image->module);
	g_free(image->procfs);
	g_free(image->sysfs);
	g_free(image->cache);
	g_bytes_unref(image->functions);
	cache_file_free(image->cache_file);
	g_clear_pointer(&image->slices, g_hash_table_unref);
	g_free(image);
}

const ImageInfo *kernel_image_info(const KernelImage *image)
{
	return &image->info;
}

/*
 * Where the image lies now, since a module may have been loaded again. 0 when that build is gone.
 */
static uint64_t current_start(const KernelImage *image, const char *kallsyms)
{
	if (!image->module)
		return kallsyms_address(kallsyms, KERNEL_TEXT_START);
	Identity identity = read_build_id(image);
	if (image->info.identity.kind && !identity_equal(&identity, &image->info.identity))
		return 0;
	g_autoptr(GArray) modules = loaded_modules(image->procfs);
	for (size_t i = 0; i < modules->len; i++) {
		const LoadedCode *module = &g_array_index(modules, LoadedCode, i);
		/*
		 * Without a build-id, the size must match. That tells builds apart only roughly, as
		 * the size falls when start-up code is freed.
		 */
		if (g_str_equal(module->name, image->module) &&
		    (image->info.identity.kind || module->size == image->info.size))
			return module->start;
	}
	return 0;
}

/* NULL when the functions are not to be cached. */
static CacheFile *find_cache(const KernelImage *image)
{
	g_autofree char *build = identity_to_hex(&image->info.identity);
	if (!image->cache || !build)
		return NULL;
	g_autofree char *key = g_strjoin(" ", "kallsyms", build, image->module, NULL);
	return cache_file_new(image->cache, image->procfs, key);
}

/* NULL when the cache lacks it. */
static GBytes *cached_slice(KernelImage *image, uint64_t number)
{
	if (!image->slices) {
		image->slices =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
		image->cache_file = find_cache(image);
	}
	GBytes *slice = g_hash_table_lookup(image->slices, GSIZE_TO_POINTER(number));
	if (slice || !image->cache_file)
		return slice;
	slice = cache_file_read(image->cache_file, number);
	cache_file_close(image->cache_file);
	if (slice)
		g_hash_table_insert(image->slices, GSIZE_TO_POINTER(number), slice);
	return slice;
}

static void read_functions(KernelImage *image)
{
	g_autofree char *kallsyms = g_build_filename(image->procfs, "kallsyms", NULL);
	image->has_unread_functions = false;
	image->functions = kallsyms_pack(kallsyms, image->module, current_start(image, kallsyms));
	if (!image->functions || !image->cache_file)
		return;
	uint64_t end = MIN(kallsyms_end(image->functions), MOST_CACHED_CODE);
	for (uint64_t start = 0; start < end; start += SLICE_SIZE) {
		g_autoptr(GBytes) slice =
			kallsyms_slice(image->functions, start, start + SLICE_SIZE);
		cache_file_add(image->cache_file, start / SLICE_SIZE, g_bytes_get_data(slice, NULL),
			       g_bytes_get_size(slice));
	}
	cache_file_close(image->cache_file);
}

bool kernel_image_function(KernelImage *image, uint64_t offset, Function *function)
{
	if (image->symbol) {
		*function = (Function){ .start = 0,
					.size = image->info.size,
					.name = image->symbol,
					.source = NAMES_KALLSYMS };
		return offset < image->info.size;
	}
	if (image->is_hidden)
		*function = (Function){ .unnamed = UNNAMED_KERNEL_HIDDEN };
	if (image->has_unread_functions) {
		GBytes *slice = cached_slice(image, offset / SLICE_SIZE);
		if (slice)
			return kallsyms_find(slice, offset, function);
		read_functions(image);
	}
	return image->functions && kallsyms_find(image->functions, offset, function);
}
