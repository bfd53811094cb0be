/* The part of a profile that symbols.c keeps: what has been named so far. */
#pragma once

#include "tools/profile/profile.h"

struct SymbolCache *symbol_cache_new(void);
void symbol_cache_free(struct SymbolCache *cache);
