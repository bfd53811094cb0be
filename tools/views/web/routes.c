#include "tools/views/web/routes.h"

#include "tools/formats/export/html.h"
#include "tools/views/web/flags.h"
#include "tools/views/web/question.h"

#include <malloc.h>

#define HTML_TYPE "text/html; charset=utf-8"
#define PUBLIC_PREFIX "/api/"

typedef struct {
	const char *path;
	Answer *answer;
	const char *type;
} Route;

/*
 * The routes under PUBLIC_PREFIX are in the manual, and start from the command line's selection.
 * The others are for the page alone, whose user may widen that selection.
 */
static const Route routes[] = {
	{ "/api/report", command_answer, JSON_TYPE },
	{ "/api/timeline", command_answer, JSON_TYPE },
	{ "/api/log", command_answer, JSON_TYPE },
	{ "/api/explain", command_answer, JSON_TYPE },
	{ "/api/info", command_answer, JSON_TYPE },
	{ "/page/log", command_answer, JSON_TYPE },
	{ "/page/explain", command_answer, JSON_TYPE },
	{ "/page/start", start_answer, JSON_TYPE },
	{ "/page/track", track_answer, JSON_TYPE },
	{ "/page/listing", listing_answer, JSON_TYPE },
	{ "/page/profile", profile_answer, HTML_TYPE },
};

static const Route *find_route(const char *path, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
		if (g_str_equal(path, routes[i].path))
			return &routes[i];
	g_set_error(error, HTTP_ERROR, HTTP_NOT_FOUND,
		    "there is nothing at that path\nUnder " PUBLIC_PREFIX
		    " are report, timeline, log, explain and info.");
	return NULL;
}

const char *routes_answer(Site *site, HttpRequest *request, const ProgressCallback *on_progress,
			  FILE *out, GError **error)
{
	if (g_str_equal(request->path, "/")) {
		html_write_served(out);
		return HTML_TYPE;
	}
	const Route *route = find_route(request->path, error);
	if (!route)
		return NULL;
	if (g_str_has_prefix(route->path, PUBLIC_PREFIX))
		flags_inherit(request->flags, site->selection);

	Semaphore *semaphore = route->answer == command_answer ? &site->commands : &site->queries;
	if (!semaphore_acquire(semaphore, on_progress, error))
		return NULL;
	Question question = { site, path_last_part(route->path), request->flags, on_progress };
	bool answered = route->answer(&question, out, error);
	/* Without this, each thread's arena would keep the most that it ever held. */
	malloc_trim(0);
	semaphore_release(semaphore);
	return answered ? route->type : NULL;
}
