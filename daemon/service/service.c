#include "daemon/service/service.h"

#include "daemon/collect/clock.h"
#include "daemon/service/config.h"
#include "daemon/service/flusher.h"
#include "daemon/service/privileges.h"
#include "daemon/service/server.h"
#include "daemon/service/vitals.h"
#include "libsample/store/error.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

struct Service {
	ServiceOptions options;
	Settings *settings;
	Session *session;
	Server *server;
	Flusher *flusher;
	Recorder *recorder;
	int signals;

	uint64_t started;
	WriterTotals earlier; /* of the runs that reloads have ended */
	char *reload_failure;
	bool stopping;
	int stopper; /* the client that asked for it, or -1 */
};

static bool catch_signals(Service *service, GError **error)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	service->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	return service->signals >= 0 || store_fail(error, "create", "a signalfd");
}

static Retention retention_in(const Settings *settings)
{
	return (Retention){ settings->max_size, settings->max_age };
}

static bool begin_run(Service *service, GError **error)
{
	if (!recorder_start(service->recorder, service->session, error))
		return false;
	const GPtrArray *notes = recorder_notes(service->recorder);
	for (size_t i = 0; i < notes->len; i++)
		service->options.tell(notes->pdata[i]);
	/* This prunes at once what the bounds do not allow, and has every file synced. */
	recorder_flush(service->recorder, true, NULL, NULL);
	return true;
}

static void add_totals(WriterTotals *sum, WriterTotals more)
{
	sum->samples += more.samples;
	sum->truncated += more.truncated;
	for (size_t i = 0; i < LOSS_REASON_COUNT; i++)
		sum->lost[i] += more.lost[i];
}

static bool end_run(Service *service, GError **error)
{
	Writer *writer = recorder_stop(service->recorder);
	bool closed = writer_close(writer, true, error);
	add_totals(&service->earlier, writer_totals(writer));
	g_clear_pointer(&service->recorder, recorder_free);
	return closed;
}

static void service_free(Service *service, const GError *outcome)
{
	g_clear_pointer(&service->recorder, recorder_free);
	if (service->flusher)
		flusher_finish(service->flusher, outcome);
	g_clear_pointer(&service->server, server_close);
	session_close(service->session);
	/* Only now can another daemon start. */
	if (service->stopper >= 0)
		server_reply(service->stopper, "", outcome);
	if (service->signals >= 0)
		close(service->signals);
	g_clear_pointer(&service->settings, settings_free);
	g_free(service->reload_failure);
	g_free(service);
}

static bool open_session(Service *service, GError **error)
{
	const char *directory = service->settings->directory;
	g_autoptr(GError) cause = NULL;
	service->session = session_open(directory, SESSION_SHARED, &cause);
	if (g_error_matches(cause, STORE_ERROR, STORE_ERROR_BUSY))
		g_set_error(
			error, cause->domain, cause->code,
			"%s\nIf that is a daemon, it is already running: see tally status -d %s",
			cause->message, directory);
	else if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_ACCES))
		g_set_error(error, cause->domain, cause->code, "%s\nRun it with sudo.",
			    cause->message);
	else if (cause)
		g_propagate_error(error, g_steal_pointer(&cause));
	return service->session;
}

static bool start(Service *service, GError **error)
{
	if (!catch_signals(service, error))
		return false;
	service->settings = config_load(service->options.config, service->options.flags, error);
	if (!service->settings || !open_session(service, error))
		return false;
	service->recorder =
		recorder_open(&(RecorderOptions){ .settings = service->settings }, error);
	if (!service->recorder)
		return false;
	service->flusher = flusher_new(error);
	if (!service->flusher)
		return false;
	session_set_retention(service->session, retention_in(service->settings));
	service->server = server_open(service->session, error);
	return service->server &&
	       privileges_drop(recorder_header(service->recorder), service->settings->directory,
			       error) &&
	       begin_run(service, error);
}

Service *service_start(const ServiceOptions *options, GError **error)
{
	Service *service = g_new(Service, 1);
	*service = (Service){
		.options = *options,
		.signals = -1,
		.stopper = -1,
		.started = clock_read(CLOCK_BOOTTIME),
	};
	if (!start(service, error)) {
		service_free(service, NULL);
		return NULL;
	}
	sd_notify(false, "READY=1");
	return service;
}

/* The new counters open before the old ones close, so a refusal changes nothing. */
static Recorder *open_reloaded(const Service *service, const Settings *settings, GError **error)
{
	if (g_str_equal(settings->directory, service->settings->directory))
		return recorder_open(&(RecorderOptions){ .settings = settings }, error);
	g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
		    "session-dir changes only when the daemon is restarted");
	return NULL;
}

/* False only if sampling has stopped for good. */
static bool reload(Service *service, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Settings) settings =
		config_load(service->options.config, service->options.flags, &failure);
	Recorder *recorder = settings ? open_reloaded(service, settings, &failure) : NULL;
	g_clear_pointer(&service->reload_failure, g_free);
	if (!recorder) {
		service->reload_failure = g_strdup(failure->message);
		g_prefix_error(&failure, "keeping the old settings: ");
		service->options.tell(failure->message);
		return true;
	}
	if (!end_run(service, &failure))
		service->options.tell(failure->message);
	settings_free(service->settings);
	service->settings = g_steal_pointer(&settings);
	service->recorder = recorder;
	session_set_retention(service->session, retention_in(service->settings));
	return begin_run(service, error);
}

static bool take_signal(Service *service, GError **error)
{
	struct signalfd_siginfo info;
	if (read(service->signals, &info, sizeof info) != sizeof info)
		return true;
	if (info.ssi_signo != SIGHUP) {
		service->stopping = true;
		return true;
	}
	sd_notify(false, "RELOADING=1");
	bool running = reload(service, error);
	sd_notify(false, "READY=1");
	return running;
}

static void send_status(const Service *service, int client)
{
	g_auto(Status) status = vitals_of(service->recorder, service->settings);
	status.uptime = clock_read(CLOCK_BOOTTIME) - service->started;
	status.cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	status.reload_failure = g_strdup(service->reload_failure);
	add_totals(&status.totals, service->earlier);
	g_autofree char *text = status_to_text(&status);
	server_reply(client, text, NULL);
}

static void take_request(Service *service)
{
	Request request;
	if (!server_take(service->server, &request))
		return;
	if (request.kind == REQUEST_STATUS) {
		send_status(service, request.client);
	} else if (request.kind == REQUEST_STOP) {
		service->stopping = true;
		service->stopper = request.client;
	} else {
		flusher_add(service->flusher, request.client, request.kind == REQUEST_SYNC);
	}
}

static bool serve(Service *service, GError **error)
{
	uint64_t watchdog_us = 0;
	sd_watchdog_enabled(false, &watchdog_us);
	uint64_t next_ping = watchdog_us ? 0 : UINT64_MAX;
	uint64_t began = clock_now();
	const int fds[] = { service->signals, server_fd(service->server),
			    flusher_fd(service->flusher) };
	while (!service->stopping) {
		uint64_t duration = service->settings->duration;
		uint64_t end = duration ? began + duration : UINT64_MAX;
		int ready = recorder_run(service->recorder, fds, G_N_ELEMENTS(fds),
					 MIN(end, next_ping));
		uint64_t now = clock_now();
		if (now >= next_ping) {
			sd_notify(false, "WATCHDOG=1");
			next_ping = now + watchdog_us * 1000 / 3;
		}
		if (ready == 0 && !take_signal(service, error))
			return false;
		if (ready == 1)
			take_request(service);
		flusher_advance(service->flusher, service->recorder);
		service->stopping |= now >= end;
	}
	sd_notify(false, "STOPPING=1");
	return end_run(service, error);
}

bool service_run(Service *service, GError **error)
{
	GError *outcome = NULL;
	bool served = serve(service, &outcome);
	service_free(service, outcome);
	if (outcome)
		g_propagate_error(error, outcome);
	return served;
}
