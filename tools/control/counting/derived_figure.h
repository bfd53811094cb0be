/* The figure that gives a count its meaning, such as instructions per cycle. */
#pragma once

#include "tools/control/counting/counts.h"

typedef struct {
	double value;
	const char *unit; /* NULL when there is no such figure */
} DerivedFigure;

DerivedFigure derived_figure_of(const Count *count, const Counts *counts,
				const TallyEventList *events);
