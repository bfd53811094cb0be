/* `tally archive` as a library call. */
#pragma once

#include "tools/cli/command.h"
#include "tools/select/options.h"

/*
 * `output` is a path or "-". It warns of files that cannot be read whole. A failure, such as a
 * selection that leaves nothing, leaves a file that was at `output` as it was.
 */
bool archive_write(const Command *command, SelectOptions *options, const char *output,
		   bool binaries, GError **error);
