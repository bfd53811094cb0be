/* The table of URL paths, and the function that answers each. */
#pragma once

#include "tools/views/web/request.h"
#include "tools/views/web/site.h"

#include <stdio.h>

#define JSON_TYPE "application/json"

/* Waits for its turn, writes the answer, and gives its media type; or NULL, and an error. */
const char *routes_answer(Site *site, HttpRequest *request, const ProgressCallback *on_progress,
			  FILE *out, GError **error);
