/*
 * The names of an image of kind IMAGE_RUNTIME. One thread adds to it, and any may look. A function
 * has an offset for each line that a source file may have.
 */
#pragma once

#include "daemon/runtimes/runtime.h"

enum {
	FUNCTION_LINE_BITS = 24
};

typedef struct FunctionList FunctionList;

/* `total` is a g_atomic_rc_box. It counts the bytes of all lists that have it, until each is freed.
 */
FunctionList *function_list_new(size_t *total);
void function_list_free(FunctionList *list);

/* Serials ascend. Gives the bytes that it took. */
size_t function_list_add(FunctionList *list, uint64_t serial, const FunctionText *text);
/* The strings last as long as the list. */
bool function_list_find(FunctionList *list, uint64_t offset, Function *function);
