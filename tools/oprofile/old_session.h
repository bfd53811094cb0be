/*
 * The samples that --session-dir, session: and archive: name together. A directory that OProfile
 * itself wrote is imported into a temporary session.
 */
#pragma once

#include "tools/cli/temporary.h"
#include "tools/oprofile/old_command.h"
#include "tools/oprofile/profile_spec.h"
#include "tools/oprofile/separation.h"
#include "tools/select/options.h"

#define OPERF_DIRECTORY "oprofile_data"
#define OPCONTROL_DIRECTORY "/var/lib/oprofile"
/* The file in an oparchive's directory. */
#define ARCHIVE_NAME "samples.tally"

/* The options that all readers take. */
typedef struct {
	char *directory;
	char *image_path;
	char *root;
	int exclude_dependent;
	struct poptOption table[6];
} SessionOptions;

/* A row for a command's popt table. */
struct poptOption session_options_row(SessionOptions *options);
void session_options_clear(SessionOptions *options);

typedef struct {
	SelectOptions *select; /* at first all samples; it says where they and the binaries are */
	QueryStore *store;     /* NULL until spec_session_open() opens it */
	Separation separation;
	Temporary *temporary;
} OldSession;

OldSession *old_session_open(const Command *command, const SessionOptions *options,
			     const ProfileSpec *spec, GError **error);
void old_session_close(OldSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OldSession, old_session_close)

/* Moves a directory's sample files into another, or removes them if `to` is NULL. */
bool sample_files_move(const char *from, const char *to, GError **error);
