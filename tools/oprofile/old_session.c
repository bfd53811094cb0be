#include "tools/oprofile/old_session.h"

#include "libsample/store/error.h"
#include "tools/formats/import/import.h"

#include <unistd.h>

struct poptOption session_options_row(SessionOptions *options)
{
	const struct poptOption table[G_N_ELEMENTS(options->table)] = {
		{ "session-dir", 0, POPT_ARG_STRING, &options->directory, 0,
		  "where the samples are (default: ./" OPERF_DIRECTORY ", else " OPCONTROL_DIRECTORY
		  ")",
		  "DIR" },
		{ "image-path", 'p', POPT_ARG_STRING, &options->image_path, 0,
		  "also look for binaries here", "DIR,..." },
		{ "root", 'R', POPT_ARG_STRING, &options->root, 0,
		  "a copy of the recorded machine's files", "DIR" },
		{ "exclude-dependent", 'x', POPT_ARG_NONE, &options->exclude_dependent, 0,
		  "leave out libraries and the kernel", NULL },
		IGNORED_OPTION("verbose", 'V', "LIST"),
	};
	memcpy(options->table, table, sizeof table);
	return (struct poptOption){
		NULL, 0, POPT_ARG_INCLUDE_TABLE, options->table, 0, NULL, NULL
	};
}

void session_options_clear(SessionOptions *options)
{
	g_free(options->directory);
	g_free(options->image_path);
	g_free(options->root);
}

bool sample_files_move(const char *from, const char *to, GError **error)
{
	g_auto(GStrv) paths = session_list_with_summaries(from, error);
	for (char **path = paths; path && *path; path++) {
		g_autofree char *name = g_path_get_basename(*path);
		g_autofree char *target = to ? g_build_filename(to, name, NULL) : NULL;
		if ((to ? rename(*path, target) : unlink(*path)) != 0)
			return store_fail(error, to ? "move" : "remove", *path);
	}
	return paths;
}

void old_session_close(OldSession *session)
{
	g_clear_pointer(&session->temporary, temporary_free);
	g_clear_pointer(&session->store, query_store_close);
	select_options_free(session->select);
	g_free(session);
}

static const char *run_name(const ProfileSpec *spec, GError **error)
{
	const GPtrArray *named = spec->words[SPEC_SESSION];
	const char *name = NULL;
	for (size_t i = 0; i < MAX(named->len, 1); i++) {
		const char *candidate = named->len ? named->pdata[i] : "current";
		if (g_ptr_array_find_with_equal_func(spec->words[SPEC_SESSION_EXCLUDE], candidate,
						     g_str_equal, NULL))
			continue;
		if (name) {
			refuse_option(error, "session: with several names",
				      "name one, or compare two with { } { }");
			return NULL;
		}
		name = candidate;
	}
	if (!name)
		usage_fail(error, "session-exclude: leaves no session");
	return name;
}

static bool import_run(const Command *command, OldSession *session, const char *run, GError **error)
{
	session->temporary = temporary_directory_new("tally-XXXXXX", error);
	if (!session->temporary)
		return false;
	const char *directory = temporary_path(session->temporary);
	ImportOptions options = { session->select->location.debug, .append = true };
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	if (!import_path(run, directory, &options, &(WriterTotals){ 0 }, notes, error))
		return false;
	for (size_t i = 0; i < notes->len; i++)
		command_note(command, "%s", (char *)notes->pdata[i]);
	session->select->location.path = g_strdup(directory);
	session->separation = SEPARATE_ALL; /* OProfile stored only the ids that it kept apart */
	return true;
}

static bool open_run(const Command *command, OldSession *session, const char *directory,
		     const char *name, GError **error)
{
	g_autofree char *ours =
		g_build_filename(directory, g_str_equal(name, "current") ? NULL : name, NULL);
	g_autofree char *theirs = g_build_filename(directory, "samples", name, NULL);
	g_auto(GStrv) files = session_list_with_summaries(ours, NULL);
	if (!(files && *files) && g_file_test(theirs, G_FILE_TEST_IS_DIR))
		return import_run(command, session, theirs, error);
	if (!g_file_test(ours, G_FILE_TEST_EXISTS)) {
		g_set_error(
			error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			"there are no samples in %s\nRecord some with operf, or give --session-dir.",
			ours);
		return false;
	}
	session->separation = separation_load(ours);
	session->select->location.path = g_steal_pointer(&ours);
	return true;
}

/* OProfile's own archives hold the session and the binaries, each under its full path. */
static char *session_directory(const SessionOptions *options, const char *archive)
{
	g_autofree char *first =
		g_strdup(options->directory ? options->directory : OPERF_DIRECTORY);
	if (archive) {
		g_autofree char *whole = g_canonicalize_filename(first, NULL);
		g_free(first);
		first = g_build_filename(archive, whole, NULL);
	}
	g_autofree char *second =
		g_build_filename(archive ? archive : "/", OPCONTROL_DIRECTORY, NULL);
	bool fall_back = !options->directory && !g_file_test(first, G_FILE_TEST_EXISTS) &&
			 g_file_test(second, G_FILE_TEST_EXISTS);
	return fall_back ? g_steal_pointer(&second) : g_steal_pointer(&first);
}

OldSession *old_session_open(const Command *command, const SessionOptions *options,
			     const ProfileSpec *spec, GError **error)
{
	const GPtrArray *archives = spec->words[SPEC_ARCHIVE];
	const char *archive = archives->len ? archives->pdata[archives->len - 1] : NULL;
	g_autoptr(OldSession) session = g_new0(OldSession, 1);
	session->select = select_options_new();
	Location *location = &session->select->location;
	location->debug.symbol_paths = split_commas(options->image_path);
	g_autofree char *packed = archive ? g_build_filename(archive, ARCHIVE_NAME, NULL) : NULL;
	if (packed && g_file_test(packed, G_FILE_TEST_EXISTS)) {
		location->debug.sysroot = g_strdup(options->root);
		location->path = g_steal_pointer(&packed);
		return g_steal_pointer(&session);
	}
	location->debug.sysroot = g_strdup(options->root ? options->root : archive);
	g_autofree char *directory = session_directory(options, archive);
	const char *name = run_name(spec, error);
	return name && open_run(command, session, directory, name, error)
		       ? g_steal_pointer(&session)
		       : NULL;
}
