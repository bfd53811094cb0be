/* Puts untrusted text into SQL as data. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A string literal in which every byte that could mean anything is an escape. */
void sql_append_text(GString *sql, const char *text);

/* Whether a name of a database or a cluster needs no escapes, in SQL or in a URL. */
bool sql_is_plain_name(const char *name);
