/* Images that can name their own functions, whatever kind of code they hold. */
#pragma once

#include "libsample/image/elf_file.h"
#include "libsample/image/kernel_image.h"
#include "libsample/store/sample.h"

/*
 * A kind of source of names. `find` is called only on the writer's thread, with `function` zeroed.
 * Where it finds none, it may say why in function->unnamed.
 */
typedef struct {
	bool (*find)(void *source, uint64_t offset, Function *function);
	GDestroyNotify release;
	/* Whether the names found are still right; may be NULL. */
	bool (*is_current)(const void *source);
} Namer;

/*
 * Owns `source` from now on. The lookups below also accept an image from image_new() with no owner,
 * which has no names.
 */
Image *named_image_new(const ImageInfo *info, const Namer *namer, void *source);

/*
 * The writer's thread reads the file itself and may block on it, so this is not for live records.
 */
Image *named_image_of_file(ElfFile *file);
/* Owns `image` from now on. */
Image *named_image_of_kernel(KernelImage *image);
/* An image whose functions all go unnamed, for `reason`. */
Image *named_image_without_names(const ImageInfo *info, UnnamedReason reason);

/* The name is valid until the next call. */
bool named_image_function(Image *image, uint64_t offset, Function *function);

/* The writer's FindFunctions. `names` is a GStringChunk, which it reuses. */
void named_image_functions(Image *image, const uint64_t *offsets, size_t count, Function *functions,
			   void *names);
