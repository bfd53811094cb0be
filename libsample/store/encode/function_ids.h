/* Gives the functions of one file their ids, from 1, and defines them. */
#pragma once

#include "libsample/image/image_info.h"
#include "libsample/store/format/chunk.h"

typedef struct FunctionIds FunctionIds;

FunctionIds *function_ids_new(void);
void function_ids_free(FunctionIds *ids);

/* They are coded most briefly in order of image and start. Writes a chunk when one is due. */
uint32_t function_ids_intern(FunctionIds *ids, Packer *packer, uint32_t image,
			     const Function *function);
/* Defines what is new. */
void function_ids_put(FunctionIds *ids, Packer *packer);
