/* A Header as the first chunk of a file. */
#pragma once

#include "libsample/store/format/chunk.h"

void header_chunk_put(Packer *packer, const Header *header);
/* NULL when it is malformed. The version is not in the chunk, and is left 0. */
Header *header_chunk_take(const Chunk *chunk);
