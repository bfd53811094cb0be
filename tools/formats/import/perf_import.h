/* Imports a perf.data, by feeding its records to the collector that takes live ones. */
#pragma once

#include "tools/formats/import/import.h"

bool perf_import(Import *import, GError **error);
