/* Imports an OProfile session: counts by address, and call arcs, which never become stacks. */
#pragma once

#include "tools/formats/import/import.h"

bool oprofile_import(Import *import, GError **error);
