#include "daemon/service/live_session.h"

#include "daemon/collect/clock.h"
#include "libsample/control/deadline.h"
#include "libsample/image/private_cache.h"
#include "libsample/store/error.h"

enum {
	DISK_TIMEOUT_S = 10
};

static bool listen_in_session(LiveSession *live, GError **error)
{
	g_clear_pointer(&live->server, server_close);
	live->server = server_open(live->session, error);
	session_check_watch(live->check, live->session);
	return live->server;
}

static bool open_session(LiveSession *live, GError **error)
{
	live->session = session_open(live->directory, SESSION_SHARED, error);
	return live->session && listen_in_session(live, error);
}

bool live_session_open(LiveSession *live, const char *directory, GError **error)
{
	g_autofree char *here = g_get_current_dir();
	live->directory = g_path_is_absolute(directory) ? g_strdup(directory)
							: g_build_filename(here, directory, NULL);
	live->opened = clock_now();
	live->repairs = g_ptr_array_new_with_free_func(g_free);
	live->check = session_check_new(error);
	return live->check && open_session(live, error);
}

/* A thread that is stuck in the kernel keeps our descriptors open, even after the process ends. */
static void give_up(void *data)
{
	LiveSession *live = data;
	g_autoptr(GError) error = g_error_new(
		G_FILE_ERROR, G_FILE_ERROR_IO,
		"writing to %s did not finish in %d s, so the daemon ended without its latest samples",
		live->directory, DISK_TIMEOUT_S);
	g_clear_pointer(&live->server, server_close);
	if (live->stop_client >= 0)
		server_reply(live->stop_client, NULL, error);
	live->give_up(error->message);
}

static void close_session(LiveSession *live)
{
	g_clear_pointer(&live->server, server_close);
	Deadline *deadline = deadline_start(DISK_TIMEOUT_S, give_up, live);
	g_clear_pointer(&live->compactor, compactor_stop);
	g_clear_pointer(&live->session, session_close);
	deadline_cancel(deadline);
}

void live_session_close(LiveSession *live, const GError *outcome)
{
	g_clear_pointer(&live->recorder, recorder_free);
	close_session(live);
	/* Only now can another daemon start. */
	if (live->stop_client >= 0)
		server_reply(live->stop_client, "", outcome);
	g_clear_pointer(&live->check, session_check_free);
	g_clear_pointer(&live->repairs, g_ptr_array_unref);
	gap_list_clear(&live->gaps);
	g_free(live->directory);
}

static void check_place(void *check, WriterQueue *writer_queue)
{
	session_check_start(check, writer_queue);
}

Recorder *live_session_open_recorder(LiveSession *live, const Settings *settings, GError **error)
{
	g_autofree char *cache = private_cache_directory();
	return recorder_open(&(RecorderOptions){ .settings = settings,
						 .cache = cache,
						 .gaps = &live->gaps,
						 .on_tick = check_place,
						 .context = live->check },
			     error);
}

bool live_session_begin_run(LiveSession *live, Recorder *recorder, const Settings *settings,
			    GError **error)
{
	live->recorder = recorder;
	session_set_retention(live->session, (Retention){ settings->max_size, settings->max_age });
	if (!recorder_start(recorder, live->session, error))
		return false;
	if (!live->compactor)
		live->compactor = compactor_start(live->session, live->tell);
	const GPtrArray *notes = recorder_notes(recorder);
	for (size_t i = 0; i < notes->len; i++)
		live->tell(notes->pdata[i]);
	/* This thins at once what the bounds do not allow, and has every file synced. */
	recorder_flush(recorder, true, NULL, NULL);
	return true;
}

static void add_totals(WriterTotals *sum, WriterTotals more)
{
	sum->samples += more.samples;
	sum->truncated += more.truncated;
	for (size_t i = 0; i < LOSS_REASON_COUNT; i++)
		sum->lost[i] += more.lost[i];
}

bool live_session_end_run(LiveSession *live, GError **error)
{
	Deadline *deadline = deadline_start(DISK_TIMEOUT_S, give_up, live);
	Writer *writer = recorder_stop(live->recorder);
	bool closed = writer_close(writer, true, error);
	deadline_cancel(deadline);
	add_totals(&live->earlier, writer_totals(writer));
	live->earlier_bpf_time += recorder_bpf_time(live->recorder);
	g_clear_pointer(&live->recorder, recorder_free);
	return closed;
}

WriterTotals live_session_totals(const LiveSession *live, char **failure)
{
	WriterTotals totals = recorder_totals(live->recorder, failure);
	add_totals(&totals, live->earlier);
	return totals;
}

static void tell_repaired(LiveSession *live, const char *what)
{
	char *text = g_strdup_printf("%s %s was removed or replaced, and the daemon made it again",
				     what, live->directory);
	live->tell(text);
	if (g_ptr_array_find_with_equal_func(live->repairs, text, g_str_equal, NULL))
		g_free(text);
	else
		g_ptr_array_add(live->repairs, text);
}

/* A file needs all that its run wrote before it, so a new directory takes a new run. */
static bool start_afresh(LiveSession *live, const Settings *settings, GError **error)
{
	g_auto(GStrv) files = session_list(live->directory, NULL);
	bool samples_remain = files && *files;
	g_autoptr(Recorder) recorder = live_session_open_recorder(live, settings, error);
	uint64_t stopped = clock_now();
	live_session_end_run(live, NULL);
	close_session(live);
	if (!recorder || !open_session(live, error))
		return false;
	TimeRange range = { (int64_t)(samples_remain ? stopped : live->opened),
			    (int64_t)clock_now() };
	if (!live_session_begin_run(live, g_steal_pointer(&recorder), settings, error))
		return false;
	recorder_add_gap(live->recorder, &(Gap){ range, GAP_DIRECTORY_GONE, live->directory });
	tell_repaired(live, samples_remain ? "the lock in" : "the session in");
	return true;
}

bool live_session_repair(LiveSession *live, const Settings *settings, GError **error)
{
	CheckResult result = session_check_take_result(live->check);
	if (result == ALL_IN_PLACE)
		return true;
	if (result == SOCKET_GONE && listen_in_session(live, NULL)) {
		tell_repaired(live, "the socket in");
		return true;
	}
	if (start_afresh(live, settings, error))
		return true;
	g_prefix_error(error, "%s in %s was removed or replaced, and cannot be made again: ",
		       result == SOCKET_GONE ? "the socket" : "the session", live->directory);
	return false;
}
