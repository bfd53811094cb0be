/* Durations and sizes as people type them. Errors quote the text and show a right spelling. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* "90s", "1.5h", "1h30m", "7 days", "250ms". A bare number is seconds. */
bool duration_parse(const char *text, uint64_t *ns, GError **error);
/* "500M", "2GiB", "1.5 gb", "4096". K, M, G and T are powers of 1024, but KB and so on of 1000. */
bool size_parse(const char *text, uint64_t *bytes, GError **error);
