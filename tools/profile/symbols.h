/* A profile's code as it is printed. Names and debug info are worked out when first asked for. */
#pragma once

#include "tools/debuginfo/debug_info.h"
#include "tools/profile/pattern.h"
#include "tools/profile/profile.h"

/* What views merge by, so that two builds at one path, or two tiers of generated code, are one. */
typedef struct {
	const char *name; /* demangled, or "image+0xoffset" */
	uint32_t image;	  /* the first one seen with this path */
	bool inlined;
	bool kernel;
} Symbol;

/* One level of a printed stack: a frame is its function, and then each call inlined there. */
typedef struct {
	uint32_t symbol;
	uint32_t frame;
	const char *name; /* the symbol's */
	bool inlined;
	const char *file; /* where this level is executing; NULL and 0 when unknown */
	uint32_t line;
	const char *linkage_name; /* still mangled, or NULL */
	uint32_t start_line;	  /* of the function's declaration, or 0 */
} Call;

const char *profile_function_name(Profile *profile, uint32_t function);
/* False when the name is "image+0xoffset". */
bool profile_function_is_named(Profile *profile, uint32_t function);

/* Symbols are numbered from 0 as they are first needed. */
uint32_t profile_function_symbol(Profile *profile, uint32_t function);
Symbol profile_symbol(const Profile *profile, uint32_t symbol);

/*
 * At least one call, the outermost first, valid as long as the profile. There is only one without
 * DETAIL_ADDRESSES, or under --no-inline.
 */
const Call *profile_frame_calls(Profile *profile, uint32_t frame, size_t *count);

/* These give NULL for a profile that was not read from sample files. */
DebugInfo *profile_debug_info(const Profile *profile);
DebugImage *profile_debug_image(Profile *profile, uint32_t image);
