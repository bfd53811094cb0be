#include "daemon/collect/named_image.h"

#include "libsample/image/function_table.h"

typedef struct {
	const Namer *namer;
	void *source;
} BoundNamer;

static void release_owner(void *data)
{
	BoundNamer *owner = data;
	owner->namer->release(owner->source);
	g_free(owner);
}

Image *named_image_new(const ImageInfo *info, const Namer *namer, void *source)
{
	BoundNamer *owner = g_new(BoundNamer, 1);
	*owner = (BoundNamer){ namer, source };
	return image_new(info, owner, release_owner);
}

static bool find_in_file(void *table, uint64_t offset, Function *function)
{
	return function_table_find(table, offset, function);
}

static bool file_is_current(const void *table)
{
	return function_table_is_current(table);
}

Image *named_image_of_file(ElfFile *file)
{
	static const Namer namer = { find_in_file, (GDestroyNotify)function_table_free,
				     file_is_current };
	return named_image_new(elf_file_info(file), &namer, function_table_new(file));
}

static bool find_in_kernel(void *image, uint64_t offset, Function *function)
{
	return kernel_image_function(image, offset, function);
}

Image *named_image_of_kernel(KernelImage *image)
{
	static const Namer namer = { find_in_kernel, (GDestroyNotify)kernel_image_free, NULL };
	return named_image_new(kernel_image_info(image), &namer, image);
}

static bool find_nothing(void *reason, uint64_t offset G_GNUC_UNUSED, Function *function)
{
	function->unnamed = *(UnnamedReason *)reason;
	return false;
}

Image *named_image_without_names(const ImageInfo *info, UnnamedReason reason)
{
	static const Namer namer = { .find = find_nothing, .release = g_free };
	return named_image_new(info, &namer, g_memdup2(&reason, sizeof reason));
}

static bool find(const BoundNamer *owner, uint64_t offset, Function *function)
{
	*function = (Function){ 0 };
	return owner && owner->namer->find(owner->source, offset, function);
}

static bool is_current(const BoundNamer *owner)
{
	return !owner || !owner->namer->is_current || owner->namer->is_current(owner->source);
}

bool named_image_function(Image *image, uint64_t offset, Function *function)
{
	return find(image->owner, offset, function) && is_current(image->owner);
}

void named_image_functions(Image *image, const uint64_t *offsets, size_t count, Function *functions,
			   void *names)
{
	g_string_chunk_clear(names);
	/* A runtime's map may put a newer function inside an older one. */
	bool nested = image->info.kind == IMAGE_JIT;
	Function found = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (nested || offsets[i] - found.start >= found.size) {
			if (!find(image->owner, offsets[i], &found))
				found = (Function){ .unnamed = found.unnamed };
			else if (found.name)
				found.name = g_string_chunk_insert(names, found.name);
		}
		functions[i] = found;
	}
	if (!is_current(image->owner))
		for (size_t i = 0; i < count; i++)
			functions[i] = (Function){ .unnamed = UNNAMED_FILE_CHANGED };
}
