/*
 * With -X perf, CPython calls each function through a stub of its own, so that it shows in stacks.
 * On x86-64 the stubs have neither CFI nor a frame pointer, but all are copies of one.
 */
#pragma once

#include "daemon/collect/records.h"
#include "libsample/store/sample.h"

/* Whether anonymous memory holds them. It reads the process only if that looks like a Python. */
bool python_stubs_are_in(const char *procfs, const Process *process, const MapRecord *map);
