/* An open ELF with its image and the pages of unwind rules that have been asked for. */
#pragma once

#include "daemon/collect/loader.h"
#include "daemon/unwind/rule.h"
#include "libsample/image/elf_file.h"
#include "libsample/store/sample.h"

/* The pages of all binaries. The oldest make way for new ones. Start it as { loader }. */
typedef struct {
	Loader *loader;
	GQueue pages;
	size_t bytes;
} RuleCache;

typedef struct Binary Binary;

/* Takes `file`. It may block, and may be called on any thread; the rest are for one thread. */
Binary *binary_new(ElfFile *file);
void binary_free(Binary *binary, RuleCache *cache);

Image *binary_image(const Binary *binary);

/* Whether the file has been written to since it was opened. It never asks a file server. */
bool binary_has_changed(const Binary *binary);
/* When it was last written to before that, on CLOCK_MONOTONIC; 0 for long ago. */
uint64_t binary_written_at(const Binary *binary);

/* NULL when the page is yet to be compiled, which has then been started. Valid until a job ends. */
const RulePage *binary_rules(Binary *binary, RuleCache *cache, uint64_t number);
