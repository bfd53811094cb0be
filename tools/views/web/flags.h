/* The flags that a request may give. A list of them holds "--flag=value" and "--switch". */
#pragma once

#include <glib.h>
#include <popt.h>
#include <stdbool.h>

/* An empty list, which frees its words. */
GPtrArray *flags_new(void);

/*
 * Adds a parameter of a URL, whose `value` may be NULL. A switch is on without one, or with 1 or
 * true. Fails with a usage error for any flag that is not known to be harmless.
 */
bool flags_add_parameter(GPtrArray *flags, const char *name, const char *value, GError **error);

/*
 * Lists the flags that popt has stored for `table`: in `allowed` those that a request could give,
 * and in `others` the rest.
 */
void flags_add_parsed(GPtrArray *allowed, GPtrArray *others, const struct poptOption *table);

/* Adds to `flags` each of `defaults` whose name is not there yet. */
void flags_inherit(GPtrArray *flags, const GPtrArray *defaults);
