/* The parts of a collector that its binaries and generated code share. It outlives them. */
#pragma once

#include "daemon/collect/budget.h"
#include "daemon/collect/code/found_names.h"
#include "daemon/collect/loader.h"
#include "daemon/collect/machine.h"

typedef struct {
	const Machine *machine;
	Loader *loader;
	Budget *budget;
	NameDemand demand;
} LoadContext;
