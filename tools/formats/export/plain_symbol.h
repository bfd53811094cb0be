/*
 * Which names may be written for a compiler or linker, whose formats cannot quote untrusted ones.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether the name can stand as one word of a line, without being read as something else. */
static inline bool is_plain_symbol(const char *name)
{
	if (!*name || g_ascii_isdigit(*name) || strchr("#[!", *name))
		return false;
	for (; *name; name++)
		if ((unsigned char)*name <= ' ' || *name == ':' || *name == '\x7f')
			return false;
	return true;
}
