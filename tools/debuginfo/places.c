#include "tools/debuginfo/places.h"

#include "libsample/image/identity.h"
#include "tools/debuginfo/kept_builds.h"

#include <stdlib.h>
#include <sys/utsname.h>

#define DEBUG_TREE "/usr/lib/debug"

/* Owns `path` from now on. NULL and repeats are dropped. */
static void add(GPtrArray *places, char *path)
{
	if (path && !g_ptr_array_find_with_equal_func(places, path, g_str_equal, NULL))
		g_ptr_array_add(places, path);
	else
		g_free(path);
}

/* The same for a path on the recorded machine, which is tried under the sysroot first. */
static void add_rooted(GPtrArray *places, const DebugOptions *options, char *path)
{
	if (path && options->sysroot)
		add(places, g_build_filename(options->sysroot, path, NULL));
	add(places, path);
}

static char *by_build_id(const char *tree, const Identity *identity, const char *suffix)
{
	if (identity->kind != IDENTITY_BUILD_ID || identity->size == 0)
		return NULL;
	g_autofree char *hex = identity_to_hex(identity);
	return g_strdup_printf("%s/.build-id/%.2s/%s%s", tree, hex, hex + 2, suffix);
}

/* A directory may hold the file by build-id, by its name, or under its whole path. */
static void add_given(GPtrArray *places, const DebugOptions *options, const Identity *identity,
		      const char *path, const char *suffix)
{
	g_autofree char *name = g_path_get_basename(path);
	for (char **given = options->symbol_paths; *given; given++) {
		if (!g_file_test(*given, G_FILE_TEST_IS_DIR)) {
			add(places, g_strdup(*given));
			continue;
		}
		add(places, by_build_id(*given, identity, suffix));
		add(places, g_strconcat(*given, "/", name, suffix, NULL));
		add(places, g_strconcat(*given, path[0] == '/' ? "" : "/", path, suffix, NULL));
	}
}

static void add_kernels(GPtrArray *places, const DebugOptions *options, const Identity *identity)
{
	struct utsname system;
	uname(&system);
	const char *release = system.release;
	add(places, g_strdup(options->vmlinux));
	add_given(places, options, identity, "vmlinux", "");
	add_rooted(places, options, by_build_id(DEBUG_TREE, identity, ".debug"));
	add_rooted(places, options, g_strconcat(DEBUG_TREE "/boot/vmlinux-", release, NULL));
	add_rooted(places, options,
		   g_build_filename(DEBUG_TREE, "lib/modules", release, "vmlinux", NULL));
	add_rooted(places, options,
		   g_build_filename("/lib/modules", release, "build/vmlinux", NULL));
}

GPtrArray *places_of_binary(const DebugOptions *options, const ImageInfo *image)
{
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
	if (image->kind == IMAGE_KERNEL) {
		add_kernels(places, options, &image->identity);
		return places;
	}
	add_given(places, options, &image->identity, image->path, "");
	if (image->path[0] == '/')
		add_rooted(places, options, g_strdup(image->path));
	add(places, kept_build_path(image, ""));
	return places;
}

GPtrArray *places_of_debug_file(const DebugOptions *options, const ImageInfo *image,
				const char *link)
{
	/* A binary that was not stripped is its own debug file. */
	GPtrArray *places = places_of_binary(options, image);
	add_given(places, options, &image->identity, image->path, ".debug");
	add_rooted(places, options, by_build_id(DEBUG_TREE, &image->identity, ".debug"));
	if (image->path[0] != '/')
		return places;

	g_autofree char *directory = g_path_get_dirname(image->path);
	g_autofree char *base = g_path_get_basename(image->path);
	g_autofree char *name =
		link ? g_path_get_basename(link) : g_strconcat(base, ".debug", NULL);
	g_autofree char *beside = g_build_filename(directory, name, NULL);
	add_given(places, options, &image->identity, beside, "");
	add_rooted(places, options, g_strdup(beside));
	add_rooted(places, options, g_build_filename(directory, ".debug", name, NULL));
	add_rooted(places, options, g_build_filename(DEBUG_TREE, beside, NULL));
	add(places, kept_build_path(image, ".debug"));
	return places;
}

GPtrArray *places_of_dwp(const DebugOptions *options, const ImageInfo *image, const char *from)
{
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
	add_given(places, options, &image->identity, image->path, ".dwp");
	add(places, g_strconcat(from, ".dwp", NULL));
	if (g_str_has_suffix(from, ".debug"))
		add(places,
		    g_strdup_printf("%.*s.dwp", (int)(strlen(from) - strlen(".debug")), from));
	if (image->path[0] == '/') {
		add_rooted(places, options, g_strconcat(image->path, ".dwp", NULL));
		add_rooted(places, options, g_strconcat(DEBUG_TREE, image->path, ".dwp", NULL));
	}
	add_rooted(places, options, by_build_id(DEBUG_TREE, &image->identity, ".dwp"));
	add(places, kept_build_path(image, ".dwp"));
	return places;
}

GPtrArray *places_of_shared_file(const DebugOptions *options, const Identity *build_id,
				 const char *from, const char *link)
{
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
	if (link[0] == '/') {
		add_rooted(places, options, g_strdup(link));
	} else {
		/* An entry of a build-id tree is often a symbolic link. */
		g_autofree char *real = realpath(from, NULL);
		g_autofree char *directory = g_path_get_dirname(real ? real : from);
		add(places, g_build_filename(directory, link, NULL));
	}
	add_given(places, options, build_id, link, "");
	add_given(places, options, build_id, link, ".debug");
	add_rooted(places, options, by_build_id(DEBUG_TREE, build_id, ".debug"));
	return places;
}
