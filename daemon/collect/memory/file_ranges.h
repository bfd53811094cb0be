/* The address ranges at which a process has mapped files. */
#pragma once

#include "daemon/collect/records.h"

#include <glib.h>

typedef GArray FileRanges;

FileRanges *file_ranges_new(void);
/* The mapping replaces what it overlaps. An anonymous one only removes. */
void file_ranges_map(FileRanges *ranges, const MapRecord *map);
bool file_ranges_hold(const FileRanges *ranges, uint64_t address);
/* From /proc, so it may block. NULL if the process is gone, or may not be read. */
FileRanges *file_ranges_read(const char *procfs, uint32_t tid);
