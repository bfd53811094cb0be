#include "tools/formats/archive/archiver.h"

#include "tools/cli/amount.h"
#include "tools/cli/destination.h"
#include "tools/formats/archive/bundle.h"
#include "tools/formats/archive/rewrite.h"
#include "tools/query/files/survey.h"
#include "tools/select/reading.h"

typedef bool (*Visit)(void *visitor, Reader *reader, GError **error);

static bool visit_part(const Command *command, const ReadPlan *plan, size_t index, Visit visit,
		       void *visitor, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Reader) reader = read_plan_reader(plan, index, &failure);
	if (reader) {
		if (!visit(visitor, reader, error))
			return false;
		if (reader_damage(reader))
			command_note(command, "%s", reader_damage(reader));
	} else if (error_is_damage(failure)) {
		command_note(command, "%s", failure->message);
	} else if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
			    "the daemon thinned the oldest samples while they were being archived\n"
			    "Try again, or leave them out with --since.");
		return false;
	} else {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	return true;
}

/* Reads by a report's rules, so that the same files are left out, with the same messages. */
static bool visit_files(const Command *command, const char *path, const Selection *selection,
			Visit visit, void *visitor, GError **error)
{
	ReadRequest request = { .range = { selection->since, selection->until },
				.detail = READ_SAMPLES | READ_ARCS };
	g_autoptr(ReadPlan) plan = read_plan_new(path, &request, error);
	g_autoptr(Profile) survey = profile_new((Detail){ 0 });
	survey->origin.source = path;
	if (!plan || !survey_plan(plan, selection, survey, error))
		return false;

	g_auto(Progress) progress = progress_start("Archiving");
	for (size_t i = 0; i < plan->part_count; i++) {
		progress_update(&progress, i, plan->part_count);
		if (!visit_part(command, plan, i, visit, visitor, error))
			return false;
	}
	return true;
}

static bool visit_to_bundle(void *bundle, Reader *reader, GError **error)
{
	return bundle_add_file(bundle, reader, error);
}

static bool visit_to_rewrite(void *rewrite, Reader *reader, GError **error)
{
	return rewrite_add_file(rewrite, reader, error);
}

static bool write_selection(const Command *command, const char *path, const Selection *selection,
			    SharedDebug *debug, const char *scratch, GError **error)
{
	g_autoptr(Session) session = session_open(scratch, SESSION_PRIVATE, error);
	if (!session)
		return false;
	g_autoptr(Rewrite) rewrite = rewrite_new(session, selection, debug);
	if (!visit_files(command, path, selection, visit_to_rewrite, rewrite, error) ||
	    !rewrite_finish(rewrite, error))
		return false;
	if (!rewrite_row_count(rewrite))
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_EMPTY,
			    "no samples match the selection");
	return rewrite_row_count(rewrite) > 0;
}

/* Adds the session's own files or, under a selection, new ones that hold only what it selects. */
static bool add_chosen_files(const Command *command, Bundle *bundle, const char *path,
			     const Selection *selection, SharedDebug *debug, GError **error)
{
	if (!selection_has_range(selection) && !selection_has_filter(selection) &&
	    !selection->events)
		return visit_files(command, path, &SELECT_ALL, visit_to_bundle, bundle, error);
	g_autoptr(Temporary) scratch = temporary_directory_new("tally-archive-XXXXXX", error);
	return scratch &&
	       write_selection(command, path, selection, debug, temporary_path(scratch), error) &&
	       visit_files(command, temporary_path(scratch), &SELECT_ALL, visit_to_bundle, bundle,
			   error);
}

bool archive_write(const Command *command, SelectOptions *options, const char *output,
		   bool binaries, GError **error)
{
	Selection *selection = &options->selection;
	if (!reading_choose(command, options, error))
		return false;
	g_autoptr(QueryStore) store = query_store_open(&options->location, error);
	if (!store || !query_store_settle_times(store, selection, error))
		return false;
	const char *path = options->location.path;
	g_autoptr(SharedDebug) debug = shared_debug_new(&options->location.debug, path, error);
	g_autoptr(Destination) destination = debug ? destination_open(output, error) : NULL;
	if (!destination)
		return false;
	g_autoptr(Bundle) bundle = bundle_new(command, destination->out, debug->info);
	if (!add_chosen_files(command, bundle, path, selection, debug, error))
		return false;
	BundleCounts counts = bundle_finish(bundle, binaries);
	if (!destination_commit(destination, error))
		return false;
	if (counts.waits)
		command_note(command, "wrote %s samples and %s waits",
			     amount_count(counts.samples).text, amount_count(counts.waits).text);
	else
		command_note(command, "wrote %s samples", amount_count(counts.samples).text);
	return true;
}
