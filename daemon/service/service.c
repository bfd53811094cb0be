#include "daemon/service/service.h"

#include "daemon/collect/clock.h"
#include "daemon/service/config.h"
#include "daemon/service/flusher.h"
#include "daemon/service/gather_status.h"
#include "daemon/service/privileges.h"
#include "libsample/store/error.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
	POLL_SIGNALS,
	POLL_CHECK,
	POLL_SERVER,
	POLL_FLUSHER,
};

struct Service {
	ServiceOptions options;
	Settings *settings;
	LiveSession live;
	Flusher *flusher;
	int signals;

	uint64_t started;
	char *reload_failure;
	bool stopping;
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

static void service_free(Service *service, const GError *outcome)
{
	g_clear_pointer(&service->live.recorder, recorder_free);
	if (service->flusher)
		flusher_finish(service->flusher, outcome);
	live_session_close(&service->live, outcome);
	if (service->signals >= 0)
		close(service->signals);
	g_clear_pointer(&service->settings, settings_free);
	g_free(service->reload_failure);
	g_free(service);
}

static bool open_live_session(Service *service, GError **error)
{
	const char *directory = service->settings->directory;
	g_autoptr(GError) cause = NULL;
	if (live_session_open(&service->live, directory, &cause))
		return true;
	if (g_error_matches(cause, STORE_ERROR, STORE_ERROR_BUSY))
		g_set_error(
			error, cause->domain, cause->code,
			"%s\nIf that is a daemon, it is already running: see tally status -d %s",
			cause->message, directory);
	else if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_ACCES))
		g_set_error(error, cause->domain, cause->code, "%s\nRun it with sudo.",
			    cause->message);
	else
		g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

static bool start(Service *service, GError **error)
{
	if (!catch_signals(service, error))
		return false;
	service->settings = config_load(service->options.config, service->options.flags, error);
	if (!service->settings || !open_live_session(service, error))
		return false;
	LiveSession *live = &service->live;
	g_autoptr(Recorder) recorder = live_session_open_recorder(live, service->settings, error);
	service->flusher = recorder ? flusher_new(error) : NULL;
	return service->flusher &&
	       privileges_drop(recorder_header(recorder), live->directory, error) &&
	       live_session_begin_run(live, g_steal_pointer(&recorder), service->settings, error);
}

Service *service_start(const ServiceOptions *options, GError **error)
{
	Service *service = g_new(Service, 1);
	*service = (Service){
		.options = *options,
		.signals = -1,
		.live = { .tell = options->tell, .give_up = options->give_up, .stop_client = -1 },
		.started = clock_read(CLOCK_BOOTTIME),
	};
	if (!start(service, error)) {
		service_free(service, NULL);
		return NULL;
	}
	sd_notify(false, "READY=1");
	return service;
}

static bool check_writer(const Service *service, GError **error)
{
	uint64_t delay = session_check_delay(service->live.check);
	if (delay >= STUCK_DELAY)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
			    "writing to %s has been stuck for %u s", service->live.directory,
			    (unsigned)(delay / SECOND));
	return delay < STUCK_DELAY;
}

/* The new counters open before the old ones close, so a refusal changes nothing. */
static Recorder *open_reloaded(Service *service, const Settings *settings, GError **error)
{
	if (!g_str_equal(settings->directory, service->settings->directory))
		g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_INVALID_VALUE,
			    "session-dir changes only when the daemon is restarted");
	else if (check_writer(service, error))
		return live_session_open_recorder(&service->live, settings, error);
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
	if (!live_session_end_run(&service->live, &failure))
		service->options.tell(failure->message);
	settings_free(service->settings);
	service->settings = g_steal_pointer(&settings);
	return live_session_begin_run(&service->live, recorder, service->settings, error);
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
	g_auto(Status) status = gather_status(&service->live, service->settings);
	status.uptime = clock_read(CLOCK_BOOTTIME) - service->started;
	status.cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	status.reload_failure = g_strdup(service->reload_failure);
	g_autofree char *text = status_to_text(&status);
	server_reply(client, text, NULL);
}

static void take_request(Service *service)
{
	Request request;
	g_autoptr(GError) failure = NULL;
	if (!server_take(service->live.server, &request))
		return;
	if (request.kind == REQUEST_STATUS) {
		send_status(service, request.client);
	} else if (request.kind == REQUEST_STOP) {
		service->stopping = true;
		service->live.stop_client = request.client;
	} else if (request.kind == REQUEST_FLUSH && !check_writer(service, &failure)) {
		server_reply(request.client, NULL, failure);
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
	LiveSession *live = &service->live;
	while (!service->stopping) {
		const int fds[] = { [POLL_SIGNALS] = service->signals,
				    [POLL_CHECK] = session_check_fd(live->check),
				    [POLL_SERVER] = server_fd(live->server),
				    [POLL_FLUSHER] = flusher_fd(service->flusher) };
		uint64_t duration = service->settings->duration;
		uint64_t end = duration ? began + duration : UINT64_MAX;
		int ready =
			recorder_run(live->recorder, fds, G_N_ELEMENTS(fds), MIN(end, next_ping));
		uint64_t now = clock_now();
		if (now >= next_ping) {
			sd_notify(false, "WATCHDOG=1");
			next_ping = now + watchdog_us * 1000 / 3;
		}
		if (ready == POLL_SIGNALS && !take_signal(service, error))
			return false;
		if (ready == POLL_CHECK && !live_session_repair(live, service->settings, error))
			return false;
		if (ready == POLL_SERVER)
			take_request(service);
		flusher_advance(service->flusher, live->recorder);
		service->stopping |= now >= end;
	}
	sd_notify(false, "STOPPING=1");
	return live_session_end_run(live, error);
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
