/* Puts untrusted text into SQL as data. */
#pragma once

#include <glib.h>

/* A string literal in which every byte that could mean anything is an escape. */
void sql_append_text(GString *sql, const char *text);
