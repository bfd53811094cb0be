/* Node's row of the table. */
#pragma once

#include "daemon/runtimes/runtime.h"

bool node_recognise(const ElfFile *file, Interpreter *interpreter);
bool node_function_decode(Cursor function, FunctionText *text);

/* By the version of V8. NULL for one that is not known. */
const NodeLayout *node_layout_find(unsigned major, unsigned minor);
