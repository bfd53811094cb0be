#include "tools/profile/code_owner.h"

#include "tools/profile/profile.h"

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; text && *prefixes; prefixes++)
		if (*text == **prefixes && g_str_has_prefix(text, *prefixes))
			return true;
	return false;
}

static bool is_of_system(const ImageInfo *image, const char *name)
{
	static const char *const libraries[] = { "libc.so",   "libc-2.",  "libpthread",
						 "ld-linux",  "ld-musl-", "libstdc++.so",
						 "libc++.so", NULL };
	/* These name libc's functions where it is linked statically into a program. */
	static const char *const functions[] = { "__", "pthread_", "start_thread", NULL };
	return image->kind == IMAGE_VDSO || g_strcmp0(name, "_start") == 0 ||
	       starts_with_any(path_last_part(image->path), libraries) ||
	       starts_with_any(name, functions);
}

static bool is_of_python(const char *file)
{
	return file && (strstr(file, "/lib/python3") || strstr(file, "/lib64/python3")) &&
	       !strstr(file, "-packages/");
}

static bool is_standard_script(const Function *function)
{
	static const char *const packages[] = { "java.", "javax.", "jdk.", "sun.", NULL };
	static const char *const files[] = { "<frozen ", "node:", NULL };
	return starts_with_any(function->name, packages) || is_of_python(function->file) ||
	       starts_with_any(function->file, files);
}

static bool is_of_runtime(const ImageInfo *image)
{
	static const char *const libraries[] = { "libjava.so", "libjli.so", "libnet.so",
						 "libnio.so", NULL };
	return image->holds_runtime || is_of_python(image->path) ||
	       starts_with_any(path_last_part(image->path), libraries);
}

static bool is_standard_native(const char *name)
{
	/* C++ and Rust, mangled and not, and then Go. */
	static const char *const functions[] = { "_ZSt",     "_ZNSt",	  "_ZNKSt", "_ZN3std",
						 "_ZN4core", "std::",	  "core::", "runtime.",
						 "syscall.", "internal/", "sync.",  NULL };
	return starts_with_any(name, functions);
}

CodeOwner code_owner(const ImageInfo *image, const Function *function)
{
	const char *name = function ? function->name : NULL;
	if (image_is_kernel(image))
		return !name || strstr(name, "schedule") || strstr(name, "_switch")
			       ? OWNER_SCHEDULER
			       : OWNER_KERNEL;
	if (is_of_runtime(image))
		return OWNER_RUNTIME;
	if (image->kind == IMAGE_RUNTIME)
		return function && is_standard_script(function) ? OWNER_LANGUAGE : OWNER_PROGRAM;
	if (is_of_system(image, name))
		return OWNER_SYSTEM;
	return is_standard_native(name) ? OWNER_LANGUAGE : OWNER_PROGRAM;
}
