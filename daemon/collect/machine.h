/* Where the collector learns what records do not say: a running machine, or a stand-in for one. */
#pragma once

#include "libsample/image/elf_file.h"
#include "libsample/store/sample.h"

/* What a recording made earlier, perhaps elsewhere, has in place of /proc. */
typedef struct {
	/*
	 * Opens the binary of a mapping, or gives NULL, and then its frames keep `path` and
	 * `identity` and get no names. `identity` starts as the record's build-id, if it has one;
	 * the callback may fill it in. "[vdso]" is asked for too.
	 */
	ElfFile *(*open_binary)(void *context, const char *path, uint64_t inode, uint64_t offset,
				Identity *identity);
	/* The frame at a kernel address. Its image, see named_image.h, is only lent. */
	Frame (*kernel_frame)(void *context, uint64_t address);
	/* A descriptor of the perf map of a process that generates code, or -1. */
	int (*open_perf_map)(void *context, uint32_t pid);
	void *context;
} Replay;

typedef struct {
	uint16_t architecture; /* EM_X86_64 or EM_AARCH64 */
	/* NULL for live records. A replay has no threads: feeding blocks, and drops nothing. */
	const Replay *replay;

	/* For live records: */
	const char *procfs; /* "/proc" */
	const char *sysfs;
	const char *cgroupfs; /* where cgroup2 is mounted; NULL if it is not */
	const char *cache;    /* a directory for kernel symbols and unwind rules; NULL for none */
} Machine;
