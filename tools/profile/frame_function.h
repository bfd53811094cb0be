/* How a stored frame gets its function, and a function its printed name. */
#pragma once

#include "libsample/store/tables.h"
#include "tools/profile/shared_debug.h"

/* A frame's offset as it is shown: for generated code, without the bits that tell its time. */
uint64_t stored_frame_offset(const Tables *tables, uint32_t index);

/*
 * The function that the session holds for a frame. Where that has no name, the one that `debug`
 * finds; where nothing is known at all, one without a name or size at the frame's offset.
 */
Function stored_frame_function(const Tables *tables, uint32_t index, SharedDebug *debug);

/* Demangled, or "image+0xoffset". To be freed. */
char *function_printed_name(const ImageInfo *image, const Function *function);

/* "validate_email (web.py:5)", for a runtime's function. `line` may be 0. To be freed. */
char *defined_name(const char *name, const char *file, uint32_t line);

/* The defined_name() of a function that has a source file, or else NULL. To be freed. */
char *function_label(const char *name, const Function *function);

/* Whether the image can have a binary or debug info. */
bool image_has_code(const ImageInfo *image);

/* Where a frame of IMAGE_RUNTIME is in its function's source. */
SourceFrame runtime_frame_place(const Function *function, uint64_t offset);
