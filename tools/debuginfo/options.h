/* Where the user says that binaries and debug info are. */
#pragma once

#include <glib.h>
#include <popt.h>
#include <stdbool.h>
#include <stdint.h>

/* Told of a download as it goes, and with a `total` of 0 once it has ended. */
typedef struct {
	void (*show)(void *data, uint64_t done, uint64_t total); /* may be NULL */
	void *data;
} DownloadProgress;

typedef struct {
	char **symbol_paths; /* directories or files; NULL-terminated, or NULL */
	char *sysroot;
	char *vmlinux;
	DownloadProgress progress;
	bool no_downloads; /* whatever DEBUGINFOD_URLS says */
} DebugOptions;

enum {
	DEBUG_OPTION_TABLE_SIZE = 4
};

/* Fills in a table for POPT_ARG_INCLUDE_TABLE: --symbol-path, --sysroot and --vmlinux. */
void debug_options_table(DebugOptions *options, struct poptOption table[DEBUG_OPTION_TABLE_SIZE]);
void debug_options_clear(DebugOptions *options);

/* `from` may be NULL. Fails when a path in it does not exist. */
bool debug_options_copy(const DebugOptions *from, DebugOptions *to, GError **error);
