/* Which rows are worth showing: --threshold and --limit. */
#pragma once

#include "tools/cli/format.h"

typedef struct {
	double threshold; /* a percentage; negative when not given */
	long limit;	  /* 0 for none; negative when not given */
} Cutoff;

/* `threshold` and `limit` are as typed, or NULL. Fails with a usage error. */
bool cutoff_parse(const char *threshold, const char *limit, Cutoff *cutoff, GError **error);
/* Reads "0.5" or "0.5%". Fails with a usage error that names `option`. */
bool percent_parse(const char *option, const char *typed, double *percent, GError **error);

/*
 * Gives the cutoff to apply: `text_default` for text if neither flag was given. In the result, no
 * threshold is 0 and no limit is LONG_MAX.
 */
Cutoff cutoff_resolve(Cutoff given, Format format, Cutoff text_default);
