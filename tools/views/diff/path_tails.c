#include "tools/views/diff/path_tails.h"

#include "tools/profile/profile.h"

struct PathTails {
	GHashTable *directories; /* how many to keep, by the last part */
};

PathTails *path_tails_new(void)
{
	return g_memdup2(&(PathTails){ g_hash_table_new(g_str_hash, g_str_equal) },
			 sizeof(PathTails));
}

void path_tails_free(PathTails *tails)
{
	g_hash_table_unref(tails->directories);
	g_free(tails);
}

static size_t directories_kept(const PathTails *tails, const char *path)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(tails->directories, path_last_part(path)));
}

/* Compares two paths from their ends backwards, and counts the slashes in their common end. */
static int compare_ends(const char *a, const char *b, size_t *slashes)
{
	size_t i = strlen(a), k = strlen(b);
	for (*slashes = 0; i && k && a[i - 1] == b[k - 1]; i--, k--)
		*slashes += a[i - 1] == '/';
	return (i ? (guchar)a[i - 1] : 0) - (k ? (guchar)b[k - 1] : 0);
}

static int by_ends(const void *left, const void *right)
{
	size_t slashes;
	return compare_ends(*(char *const *)left, *(char *const *)right, &slashes);
}

void path_tails_add_side(PathTails *tails, GPtrArray *paths)
{
	g_ptr_array_sort(paths, by_ends);
	for (guint i = 1; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		size_t slashes;
		if (compare_ends(paths->pdata[i - 1], path, &slashes) != 0 &&
		    slashes > directories_kept(tails, path))
			g_hash_table_insert(tails->directories, (char *)path_last_part(path),
					    GSIZE_TO_POINTER(slashes));
	}
}

const char *path_tails_get(const PathTails *tails, const char *path)
{
	const char *start = path + strlen(path);
	for (size_t left = directories_kept(tails, path); start > path; start--)
		if (start[-1] == '/' && left-- == 0)
			break;
	return start;
}
