/* Reads the selected samples of a session into a profile. */
#pragma once

#include "tools/cli/command.h"
#include "tools/cli/progress.h"
#include "tools/profile/profile.h"
#include "tools/profile/selection.h"

/*
 * For commands. Chooses the session, asks a running daemon to flush and shows progress. It says on
 * stderr which session it took, if none was named, and which files are damaged. A range of time
 * that misses the session is an error that shows what is held; no samples for another reason is
 * not.
 */
Profile *profile_open(const Command *command, const Selection *selection, Detail detail,
		      GError **error);

/* The first of those steps: the directory or archive to read, flushed. */
char *session_choose(const Command *command, const Selection *selection, GError **error);

/* The rest of them. */
Profile *profile_open_path(const Command *command, const char *path, const Selection *selection,
			   Detail detail, GError **error);

/* Reads `path`, whatever the selection's directory is. It prints nothing, and flushes nothing. */
Profile *profile_load(const char *path, const Selection *selection, Detail detail, GError **error);
Profile *profile_load_with_progress(const char *path, const Selection *selection, Detail detail,
				    Progress *progress, GError **error);

/* All that the profile did not see, unnamed code and gaps included: an array of sentences. */
GPtrArray *profile_notes(Profile *profile);
