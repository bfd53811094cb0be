/* One program's sampled symbols, the hottest first: a file for lld's --symbol-ordering-file. */
#pragma once

#include "tools/profile/profile.h"

#include <stdio.h>

#define SYMBOL_ORDER_DETAIL                                \
	{                                                  \
		.flags = DETAIL_STACKS | DETAIL_EXECUTABLE \
	}

bool symbol_order_write(Profile *profile, FILE *out, GError **error);
