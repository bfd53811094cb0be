/*
 * The pages of rules that earlier runs compiled for one binary, in the order that they were first
 * needed, which puts the hottest first. All of this may block.
 */
#pragma once

#include "daemon/collect/code/file_stamp.h"
#include "daemon/unwind/rule.h"
#include "libsample/image/cache_file.h"
#include "libsample/image/elf_file.h"

/*
 * The cache file in `directory` for an open `elf` with that stamp and with `debug_frames`, which
 * may be NULL. NULL if the binary is too small to gain from it, or no key would be unique to it.
 */
CacheFile *cached_rules_find(const char *directory, const char *procfs, const ElfFile *elf,
			     const FileStamp *stamp, GBytes *debug_frames);

/* NULL when it is not there. Free it with g_free(). */
RulePage *cached_rules_read(CacheFile *cache, uint64_t number);
