/*
 * With -X perf, CPython calls each function through a stub of its own, so that it shows in stacks.
 * On x86-64 the stubs have neither CFI nor a frame pointer, but all are copies of one.
 */
#pragma once

#include "daemon/collect/file_opener.h"
#include "daemon/collect/records.h"
#include "libsample/store/sample.h"

/* Whether a mapping looks like an arena of them. */
bool python_stubs_may_be_in(const Process *process, const MapRecord *map);
/* Reads the process's memory to be sure, which may block. */
bool python_stubs_are_in(const char *procfs, const FileUse *arena);
