/* HotSpot's row of the table of runtimes. */
#pragma once

#include "daemon/runtimes/runtime.h"

bool java_recognise(const ElfFile *file, Interpreter *interpreter);
bool java_attach(const RemoteMemory *memory, Interpreter *interpreter);
bool java_function_decode(Cursor function, FunctionText *text);
