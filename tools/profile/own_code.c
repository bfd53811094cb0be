#include "tools/profile/own_code.h"

#include "tools/profile/code_owner.h"

static bool is_of_dependency(const char *file)
{
	static const char *const parts[] = { "-packages/",    "/node_modules/", "/vendor/",
					     "/usr/include/", "/rustc/",	"/.cargo/",
					     "/pkg/mod/" };
	for (size_t i = 0; file && i < G_N_ELEMENTS(parts); i++)
		if (strstr(file, parts[i]))
			return true;
	return false;
}

/* Every stack begins in these. */
static bool is_entry(const char *name)
{
	static const char *const entries[] = { "_start",
					       "__libc_start_main",
					       "__libc_start_call_main",
					       "start_thread",
					       "clone",
					       "clone3",
					       "__clone",
					       "__clone3",
					       NULL };
	return g_strv_contains(entries, name);
}

bool image_is_of_program(const ImageInfo *image)
{
	bool is_in_system =
		g_str_has_prefix(image->path, "/lib") || g_str_has_prefix(image->path, "/usr/lib");
	const char *name = path_last_part(image->path);
	return image->kind == IMAGE_USER &&
	       !(is_in_system && (g_pattern_match_simple("lib*.so*", name) ||
				  g_pattern_match_simple("ld-*.so*", name)));
}

CodeRank code_rank(Profile *profile, const Call *call)
{
	const ProfileFunction *holder = profile_frame_function(profile, call->frame);
	const ImageInfo *image = &profile->images[holder->image].info;
	Function function = call->inlined ? (Function){ .name = call->name, .file = call->file }
					  : holder->range;
	if (!function.name || g_str_equal(function.name, UNKNOWN_NAME) || is_entry(function.name))
		return RANK_UNNAMED;
	if (image_is_kernel(image))
		return RANK_KERNEL;
	bool is_own =
		code_owner(image, &function) == OWNER_PROGRAM && !is_of_dependency(function.file);
	/* A language's built-in functions have no source. */
	is_own &= !image_is_script(image) || function.file;
	if (image_is_script(image) || image->kind == IMAGE_JIT)
		return is_own ? RANK_SCRIPT : RANK_SCRIPT_LIBRARY;
	return is_own && image_is_of_program(image) && !image->holds_runtime ? RANK_PROGRAM
									     : RANK_LIBRARY;
}
