/* The kernel that a perf.data was recorded on: where its code lay, and its names if known here. */
#pragma once

#include "daemon/collect/records.h"
#include "tools/formats/import/import.h"
#include "tools/formats/import/perf_header.h"

typedef struct PerfKernel PerfKernel;

/* `written` is when the recording ended, in epoch seconds. */
PerfKernel *perf_kernel_new(Import *import, const PerfHeader *header, int64_t written);
void perf_kernel_free(PerfKernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfKernel, perf_kernel_free)

/* perf tells of the kernel and each module as a mapping of no process. */
void perf_kernel_add_map(PerfKernel *kernel, const MapRecord *map);
void perf_kernel_add_symbol(PerfKernel *kernel, const KernelSymbolRecord *symbol);

/* The frame's image stays the kernel's: no reference is added. */
Frame perf_kernel_frame(PerfKernel *kernel, uint64_t address);

/* Whether the recording was made on this machine since it last started. */
bool perf_kernel_is_running(const PerfKernel *kernel);

/* Tells the import if samples fell in a kernel that has no names here. */
void perf_kernel_add_notes(const PerfKernel *kernel);
