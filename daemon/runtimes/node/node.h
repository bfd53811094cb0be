/* Node's row of the table of runtimes. */
#pragma once

#include "daemon/runtimes/runtime.h"

bool node_recognise(const ElfFile *file, Interpreter *interpreter);
bool node_function_decode(Cursor function, FunctionText *text);

/* The layout for a version of V8, or NULL if that is not known. */
const NodeLayout *node_layout_find(unsigned major, unsigned minor);
