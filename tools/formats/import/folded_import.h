/* Imports folded stacks: names without code, and counts without times. */
#pragma once

#include "tools/formats/import/import.h"

bool folded_import(Import *import, GError **error);
