/*
 * The names of an image of kind IMAGE_RUNTIME. One thread adds to it, and any may look. An offset
 * in the image is a function's serial, shifted left by FUNCTION_LINE_BITS, plus a line.
 */
#pragma once

#include "daemon/runtimes/runtime.h"

enum {
	FUNCTION_LINE_BITS = 24
};

typedef struct FunctionList FunctionList;

/* `total` is a g_atomic_rc_box that lists share. Each adds its bytes to it, until it is freed. */
FunctionList *function_list_new(size_t *total);
void function_list_free(FunctionList *list);

/* Each serial must be above the last. Returns the bytes of memory that the function takes. */
size_t function_list_add(FunctionList *list, uint64_t serial, const FunctionText *text);
/* The strings last as long as the list. */
bool function_list_find(FunctionList *list, uint64_t offset, Function *function);
