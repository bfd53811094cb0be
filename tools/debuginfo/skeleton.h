/* With split DWARF, the small unit that stays in the binary. The rest is in a .dwo or .dwp file. */
#pragma once

#include "tools/debuginfo/timed_opener.h"

#include <elfutils/libdw.h>

/* A text attribute of any DIE, or NULL. */
const char *dwarf_string_of(Dwarf_Die *die, unsigned name);

/* Whether the unit that starts with this DIE is a skeleton. */
bool dwarf_is_skeleton(Dwarf_Die *root);

/* Whether its .dwo file lies on a mount that does not answer. libdw would wait there for ever. */
bool skeleton_file_is_silent(Dwarf_Die *root, TimedOpener *opener);
