/* Which rows are worth showing: --threshold and --limit. */
#pragma once

#include "tools/cli/format.h"

typedef struct {
	double threshold; /* a percentage; negative when not given */
	long limit;	  /* 0 for none; negative when not given */
} Cutoff;

/* Either may be NULL. These fail with a usage error. */
bool cutoff_parse(const char *threshold, const char *limit, Cutoff *cutoff, GError **error);
/* "0.5" or "0.5%". */
bool percent_parse(const char *option, const char *typed, double *percent, GError **error);

/* Text has defaults, unless either was given. The result has no negative or 0 limit. */
Cutoff cutoff_resolve(Cutoff given, Format format, Cutoff text_default);
