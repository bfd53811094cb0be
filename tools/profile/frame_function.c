#include "tools/profile/frame_function.h"

#include "libsample/image/jitdump.h"
#include "tools/debuginfo/demangle.h"
#include "tools/profile/profile.h"

#include <inttypes.h>

bool image_has_code(const ImageInfo *image)
{
	return image->kind != IMAGE_ANONYMOUS && image->kind != IMAGE_JIT &&
	       image->kind != IMAGE_NAMES && image->kind != IMAGE_RUNTIME;
}

uint64_t stored_frame_offset(const Tables *tables, uint32_t index)
{
	const StoredFrame *frame = &tables->frames[index];
	bool is_generated = tables->images[frame->image].kind == IMAGE_JIT;
	return is_generated ? frame->offset & JITDUMP_ADDRESS_MASK : frame->offset;
}

Function stored_frame_function(const Tables *tables, uint32_t index, SharedDebug *debug)
{
	const StoredFrame *frame = &tables->frames[index];
	if (frame->image == 0)
		return (Function){ .name = DAMAGED_NAME, .source = NAMES_IMPORTED };
	Function stored = { .start = frame->offset };
	if (frame->function != NO_FUNCTION)
		stored = tables->functions[frame->function].function;
	stored.unnamed = frame->unnamed;
	const ImageInfo *image = &tables->images[frame->image];
	if (image->kind == IMAGE_JIT)
		stored.start &= JITDUMP_ADDRESS_MASK;
	if (stored.name || !image_has_code(image))
		return stored;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&debug->lock);
	DebugImage *files = debug_info_image(debug->info, image);
	Function better;
	if ((stored.source != NAMES_UNWIND_ENTRY || debug_image_has_more_names(files)) &&
	    debug_image_function(files, (uint64_t)frame->offset - frame->is_return, &better))
		return better;
	return stored;
}

char *function_printed_name(const ImageInfo *image, const Function *function)
{
	if (!function->name)
		return g_strdup_printf("%s+0x%" PRIx64, path_last_part(image->path),
				       function->start);
	if (function->source == NAMES_IMPORTED || function->source == NAMES_RUNTIME)
		return g_strdup(function->name);
	return demangle(function->name, function->source);
}

char *defined_name(const char *name, const char *file, uint32_t line)
{
	return line ? g_strdup_printf("%s (%s:%u)", name, path_last_part(file), line)
		    : g_strdup_printf("%s (%s)", name, path_last_part(file));
}

char *function_label(const char *name, const Function *function)
{
	return function->file ? defined_name(name, function->file, function->first_line) : NULL;
}

SourceFrame runtime_frame_place(const Function *function, uint64_t offset)
{
	return (SourceFrame){ .file = function->file,
			      .line = offset - function->start,
			      .start_line = function->first_line };
}
