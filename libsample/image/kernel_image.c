#include "libsample/image/kernel_image.h"

#include "libsample/image/identity.h"
#include "libsample/image/kallsyms.h"
#include "libsample/image/loaded_code.h"
#include "libsample/image/private_cache.h"

#include <elf.h>
#include <xxhash.h>

#if defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

struct KernelImage {
	ImageInfo info;
	char *symbol; /* when it is one function */
	char *module;
	char *procfs, *sysfs, *cache;
	bool is_hidden;
	bool has_unread_functions;
	GBytes *functions;
};

static KernelImage *allocate(ImageKind kind, const char *label, uint64_t size)
{
	KernelImage *image = g_atomic_rc_box_new0(KernelImage);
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

KernelImage *kernel_image_ref(KernelImage *image)
{
	return g_atomic_rc_box_acquire(image);
}

static void clear(void *data)
{
	KernelImage *image = data;
	g_free((char *)image->info.path);
	g_free(image->symbol);
	g_free(image->module);
	g_free(image->procfs);
	g_free(image->sysfs);
	g_free(image->cache);
	g_bytes_unref(image->functions);
}

void kernel_image_unref(KernelImage *image)
{
	if (image)
		g_atomic_rc_box_release_full(image, clear);
}

const ImageInfo *kernel_image_info(const KernelImage *image)
{
	return &image->info;
}

/* Where the image lies now, since a module may have been loaded again. 0 when that build is gone.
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
		/* The size tells builds apart only roughly: it falls when start-up code is freed.
		 */
		if (g_str_equal(module->name, image->module) &&
		    (image->info.identity.kind || module->size == image->info.size))
			return module->start;
	}
	return 0;
}

/* NULL when the functions are not to be cached. */
static char *cache_key(const KernelImage *image)
{
	g_autofree char *build = identity_to_hex(&image->info.identity);
	g_autofree char *path = g_build_filename(image->procfs, "sys/kernel/random/boot_id", NULL);
	g_autofree char *boot = NULL;
	if (!image->cache || !build || !g_file_get_contents(path, &boot, NULL, NULL))
		return NULL;
	return g_strjoin(" ", PACKAGE_VERSION, build, boot, NULL);
}

static GBytes *read_functions(const KernelImage *image)
{
	g_autofree char *key = cache_key(image);
	g_autofree char *name = g_strjoin("-", "kallsyms", image->module, NULL);
	GBytes *cached = key ? private_cache_load(image->cache, name, key) : NULL;
	if (cached)
		return cached;

	g_autofree char *kallsyms = g_build_filename(image->procfs, "kallsyms", NULL);
	g_autoptr(GBytes) packed =
		kallsyms_pack(kallsyms, image->module, current_start(image, kallsyms));
	if (packed && key) {
		private_cache_store(image->cache, name, key, packed);
		cached = private_cache_load(image->cache, name, key); /* to free the heap */
	}
	return cached ? cached : g_steal_pointer(&packed);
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
		image->has_unread_functions = false;
		image->functions = read_functions(image);
	}
	return image->functions && kallsyms_find(image->functions, offset, function);
}
