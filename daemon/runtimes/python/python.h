/* CPython's row of the table of runtimes. */
#pragma once

#include "daemon/runtimes/runtime.h"

bool python_recognise(const ElfFile *file, Interpreter *interpreter);
bool python_function_decode(Cursor function, FunctionText *text);
extern const RuntimeStubs python_stubs;

/* NULL for a version that is not known. */
const PythonLayout *python_layout_find(unsigned minor, bool free_threaded);
