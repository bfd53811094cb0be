/* Images that can name their own functions, whatever kind of code they hold. */
#pragma once

#include "daemon/collect/generated.h"
#include "libsample/image/elf_file.h"
#include "libsample/image/kernel_image.h"
#include "libsample/store/sample.h"

/* A kind of source of names. `find` is called only on the writer's thread. */
typedef struct {
	bool (*find)(void *source, uint64_t offset, Function *function);
	GDestroyNotify release;
	bool (*is_current)(const void *source); /* whether what it found holds; may be NULL */
} Namer;

/* Takes `source`. An image from image_new() with no owner serves too, and has no names. */
Image *named_image_new(const ImageInfo *info, const Namer *namer, void *source);

Image *named_image_of_file(ElfFile *file);
/* These two take their argument. */
Image *named_image_of_kernel(KernelImage *image);
Image *named_image_of_generated(GeneratedCode *code);

/* Of an image of kind IMAGE_JIT. */
GeneratedCode *named_image_generated_code(const Image *image);

/* The name is valid until the next call. */
bool named_image_function(Image *image, uint64_t offset, Function *function);

/* The writer's FindFunctions. `names` is a GStringChunk, which it reuses. */
void named_image_functions(Image *image, const uint64_t *offsets, size_t count, Function *functions,
			   void *names);
