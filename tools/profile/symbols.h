/* A profile's code as it is printed. Names and debug info are worked out when first asked for. */
#pragma once

#include "tools/debuginfo/debug_info.h"
#include "tools/profile/pattern.h"
#include "tools/profile/profile.h"

/* What views merge by, so that two builds at one path, or two tiers of generated code, are one. */
typedef struct {
	const char *name;  /* demangled, or "image+0xoffset" */
	const char *label; /* for people: a runtime's function is "name (file:line)" */
	const char *file;  /* where a runtime's function is defined; else NULL and 0 */
	uint32_t line;
	uint32_t image; /* the first one seen with this path */
	bool inlined;
	bool kernel;
} Symbol;

/* By the rules of function_matches(). */
bool symbol_is_named_by(Symbol symbol, const char *pattern);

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
 * DETAIL_ADDRESSES, or under --no-inline. Those that the profile's rules hide or fold are left out.
 */
const Call *profile_frame_calls(Profile *profile, uint32_t frame, size_t *count);

/*
 * The symbol of the frame's outermost call. This reads no debug info unless the rules hide some
 * calls.
 */
uint32_t profile_frame_symbol(Profile *profile, uint32_t frame);
/* The symbol that gets the frame's self time, in every view. */
uint32_t profile_self_symbol(Profile *profile, uint32_t frame);

/* What the profile's rules say of a frame. */
typedef enum {
	FRAME_HIDDEN = 1 << 0, /* all of its calls are hidden */
	FRAME_FOLDED = 1 << 1,
	FRAME_ROOT = 1 << 2,
} FrameMarks;

FrameMarks profile_frame_marks(Profile *profile, uint32_t frame);

/* These give NULL for a profile that was not read from sample files. */
DebugInfo *profile_debug_info(const Profile *profile);
DebugImage *profile_debug_image(Profile *profile, uint32_t image);
