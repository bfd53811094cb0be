/*
 * Matches the patterns that people type against names and paths. A pattern is exact text or a glob.
 * A NULL name or path matches nothing.
 */
#pragma once

#include <stdbool.h>

/* The name may be typed without its outer scopes, template arguments, or a suffix such as .cold. */
bool symbol_matches(const char *pattern, const char *name);

/*
 * As symbol_matches(). A runtime's function also has a `label`, from function_label(), which tells
 * it from others of its name. It may be typed as that, or without its class and package.
 */
bool function_matches(const char *pattern, const char *name, const char *label);
/* `patterns` ends in NULL or is NULL. */
bool any_function_matches(char *const *patterns, const char *name, const char *label);

/* "ns::Map<int>::find<char>" gives "ns::Map::find", and "f.part.0" gives "f". To be freed. */
char *symbol_bare_name(const char *name);

/* The whole path or its last part. */
bool path_matches(const char *pattern, const char *path);

/* A thread's name, of which the kernel keeps only the first 15 bytes. */
bool comm_matches(const char *pattern, const char *comm);

/* "web" will do for "web.service", and for the pod "shop/web". */
bool service_matches(const char *pattern, const char *service);
/* `container` is its name, or its id, of which the start will do in any letter case. */
bool container_matches(const char *pattern, const char *container);

/* In any letter case. */
bool host_matches(const char *pattern, const char *host);
/* `cgroup` is `ancestor` or lies below it. No glob. */
bool cgroup_matches(const char *ancestor, const char *cgroup);

/* Whether any of `patterns`, which ends in NULL or is NULL, matches. */
bool any_matches(char *const *patterns, bool (*matches)(const char *, const char *),
		 const char *text);
