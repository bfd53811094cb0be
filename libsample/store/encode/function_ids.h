/* Gives the functions of one file their ids, from 1, and defines them. */
#pragma once

#include "libsample/image/image_info.h"
#include "libsample/store/format/chunk.h"

typedef struct FunctionIds FunctionIds;

FunctionIds *function_ids_new(void);
void function_ids_free(FunctionIds *ids);

/*
 * Returns the function's id. Functions take the least room when they come in order of image and
 * start. This writes a chunk when enough are pending.
 */
uint32_t function_ids_intern(FunctionIds *ids, Packer *packer, uint32_t image,
			     const Function *function);
/* Writes the definitions that are pending. */
void function_ids_put(FunctionIds *ids, Packer *packer);
