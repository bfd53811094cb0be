#include "tools/debuginfo/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

enum {
	DEFAULT_SECONDS = 30
};

/*
 * The client brings in thirty libraries, so it is loaded only by a command that comes to need it.
 */
#define CLIENT_LIBRARY "libdebuginfod.so.1"
#define CLIENT_CALL(library, name) ((__typeof__(&(name)))dlsym(library, #name))

struct Debuginfod {
	void *library;
	debuginfod_client *client;
	DownloadProgress progress;
	int64_t time_left; /* in microseconds */
	int64_t deadline;  /* of the download in hand */
};

Debuginfod *debuginfod_new(DownloadProgress progress)
{
	const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (!urls || !*urls)
		return NULL;
	const char *limit = g_getenv("DEBUGINFOD_MAXTIME");
	int64_t seconds = limit ? g_ascii_strtoll(limit, NULL, 10) : DEFAULT_SECONDS;
	Debuginfod *servers = g_new0(Debuginfod, 1);
	servers->progress = progress;
	/* To elfutils, 0 means no limit. */
	servers->time_left = (seconds > 0 ? MIN(seconds, INT_MAX) : INT_MAX) * G_USEC_PER_SEC;
	return servers;
}

void debuginfod_free(Debuginfod *servers)
{
	if (servers && servers->client)
		CLIENT_CALL(servers->library, debuginfod_end)(servers->client);
	g_free(servers);
}

static void tell_progress(const Debuginfod *servers, uint64_t done, uint64_t total)
{
	if (servers->progress.show)
		servers->progress.show(servers->progress.data, done, total);
}

static int follow_download(debuginfod_client *client, long done, long total)
{
	void *library = dlopen(CLIENT_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	const Debuginfod *servers = CLIENT_CALL(library, debuginfod_get_user_data)(client);
	dlclose(library);
	tell_progress(servers, MAX(done, 0), MAX(total, MAX(done, 1)));
	return g_get_monotonic_time() > servers->deadline;
}

static bool load_client(Debuginfod *servers, GError **error)
{
	if (!servers->library)
		servers->library = dlopen(CLIENT_LIBRARY, RTLD_LAZY);
	if (servers->library && !servers->client)
		servers->client = CLIENT_CALL(servers->library, debuginfod_begin)();
	if (!servers->client)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			    "DEBUGINFOD_URLS is of no use without %s (package libdebuginfod1)",
			    CLIENT_LIBRARY);
	return servers->client != NULL;
}

char *debuginfod_fetch(Debuginfod *servers, const Identity *build_id, bool debug, GError **error)
{
	if (!load_client(servers, error))
		return NULL;
	/* Once the time is up, what is in the cache is still found. */
	servers->deadline = g_get_monotonic_time() + servers->time_left;
	CLIENT_CALL(servers->library, debuginfod_set_user_data)(servers->client, servers);
	CLIENT_CALL(servers->library, debuginfod_set_progressfn)(servers->client, follow_download);

	char *path = NULL;
	int result = (debug ? CLIENT_CALL(servers->library, debuginfod_find_debuginfo)
			    : CLIENT_CALL(servers->library, debuginfod_find_executable))(
		servers->client, build_id->bytes, build_id->size, &path);
	tell_progress(servers, 0, 0);
	servers->time_left = servers->deadline - g_get_monotonic_time();

	if (result >= 0) {
		close(result);
		return path;
	}
	if (servers->time_left <= 0)
		g_set_error(
			error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
			"debuginfod ran out of time; to allow more seconds, set DEBUGINFOD_MAXTIME");
	else if (result != -ENOENT)
		g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(-result),
			    "A download from DEBUGINFOD_URLS failed: %s", g_strerror(-result));
	return NULL;
}
