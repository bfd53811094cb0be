/* PHP's row of the table of runtimes. */
#pragma once

#include "daemon/runtimes/runtime.h"

bool php_recognise(const ElfFile *file, Interpreter *interpreter);
bool php_function_decode(Cursor function, FunctionText *text);

/* NULL for a version of PHP 8 that is not known. */
const PhpLayout *php_layout_find(unsigned minor);
