/* One piece of the running kernel's code: the kernel proper, a module or a BPF program. */
#pragma once

#include "libsample/image/image_info.h"

#include <glib.h>

typedef struct KernelImage KernelImage;

/* Where the kernel is read from. */
typedef struct {
	const char *procfs;
	const char *sysfs;
	const char *cache; /* may be NULL */
} KernelRoots;

/* The kernel proper. `hidden` means that kallsyms hides addresses, so it has no functions. */
KernelImage *kernel_image_new_core(const KernelRoots *roots, bool hidden);
KernelImage *kernel_image_new_module(const KernelRoots *roots, const char *name, uint64_t size);
/* Code that is one function, such as a BPF program. */
KernelImage *kernel_image_new_symbol(const char *name, uint64_t size);
KernelImage *kernel_image_new_unknown(void);

/* Any thread may call this, since an image may outlive the KernelMap that made it. */
void kernel_image_free(KernelImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelImage, kernel_image_free)

/* The path is "[kernel]", "[MODULE]", "[bpf]", or "[kernel-unknown]" for code that has no owner. */
const ImageInfo *kernel_image_info(const KernelImage *image);

/*
 * It reads the cache, or else kallsyms once, which takes tens of milliseconds. One thread at a
 * time. The name is valid until the next call.
 */
bool kernel_image_function(KernelImage *image, uint64_t offset, Function *function);
