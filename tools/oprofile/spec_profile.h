/* Loads the profile that a specification chooses, by turning it into a selection. */
#pragma once

#include "tools/oprofile/old_session.h"
#include "tools/profile/profile.h"

/* Its selection is that of `spec`. */
OldSession *spec_session_open(const Command *command, const SessionOptions *options,
			      const ProfileSpec *spec, GError **error);

/* It has at least one row. `detail` is a union of DetailFlag. The second does both steps. */
Profile *spec_session_load(const OldSession *session, unsigned detail, GError **error);
Profile *spec_profile_open(const Command *command, const SessionOptions *options,
			   const ProfileSpec *spec, unsigned detail, GError **error);

/* For commands that compare nothing: an array of the one ProfileSpec that `words` make. */
GPtrArray *single_spec_parse(char *const *words, GError **error);
