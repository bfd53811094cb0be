/* Metrics as stacked bars for the terminal, or as JSON or CSV with every group. */
#pragma once

#include "tools/cli/format.h"
#include "tools/views/timeline/metrics.h"

#include <stdio.h>

/* Only JSON has the notes of `metrics`. */
void stacked_write(const Metrics *metrics, Format format, FILE *out);
