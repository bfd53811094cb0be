/* Loads the profile that a specification chooses, by turning it into a selection. */
#pragma once

#include "tools/oprofile/old_session.h"
#include "tools/profile/profile.h"

/* Opens a session and its store, and selects the samples that `spec` chooses. */
OldSession *spec_session_open(const Command *command, const SessionOptions *options,
			      const ProfileSpec *spec, GError **error);

/* Fails rather than give a profile without rows. `detail` is a union of DetailFlag. */
Profile *spec_session_load(const OldSession *session, unsigned detail, GError **error);
/* spec_session_open() and spec_session_load() in one step. */
Profile *spec_profile_open(const Command *command, const SessionOptions *options,
			   const ProfileSpec *spec, unsigned detail, GError **error);

/* For commands that compare nothing: an array of the one ProfileSpec that `words` make. */
GPtrArray *single_spec_parse(char *const *words, GError **error);
