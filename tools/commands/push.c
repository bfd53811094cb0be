/* tally push: sends a session's samples to ClickHouse. */
#include "libsample/units/units.h"
#include "tools/cli/amount.h"
#include "tools/push/pusher.h"
#include "tools/query/clickhouse/schema.h"
#include "tools/select/labels.h"
#include "tools/select/reading.h"
#include "tools/select/server_flags.h"

enum {
	DEFAULT_INTERVAL_SECONDS = 300,
	LONGEST_BACK_OFF_SECONDS = 300,
	RETRIES = 3,
};

static const Command command = {
	.name = "tally push",
	.usage = "[-d DIR] --to URL [OPTION...]",
	.summary = "Sends the samples that ClickHouse does not have yet, for tally fleet.\n"
		   "Every sample counts once, however often it is pushed.",
	.examples = "  tally push --to http://localhost:8123\n"
		    "  tally push --daemon --follow --to https://db:8443 --label env=canary\n",
};

typedef struct {
	SelectOptions *session;
	ServerOptions server;
	ServerFlags server_flags;
	GStrv labels;
	char *interval_text;
	uint64_t interval; /* ns */
	int follow;
	int no_lines;
	int create_tables;
} Options;

static void options_clear(Options *options)
{
	select_options_free(options->session);
	server_options_clear(&options->server);
	server_flags_clear(&options->server_flags);
	g_strfreev(options->labels);
	g_free(options->interval_text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(Options *options, int argc, const char **argv, GError **error)
{
	const struct poptOption table[] = {
		{ "session-dir", 'd', POPT_ARG_STRING, &options->session->location.path, 0,
		  "the session or archive to send", "DIR" },
		{ "daemon", 0, POPT_ARG_NONE, &options->session->daemon, 0,
		  "send the daemon's session", NULL },
		{ "label", 0, POPT_ARG_ARGV, &options->labels, 0,
		  "label the samples; may be repeated", "KEY=VALUE" },
		{ "follow", 0, POPT_ARG_NONE, &options->follow, 0, "keep sending what is new",
		  NULL },
		{ "interval", 0, POPT_ARG_STRING, &options->interval_text, 0,
		  "with --follow, how often (default: 5m)", "T" },
		{ "no-lines", 0, POPT_ARG_NONE, &options->no_lines, 0,
		  "read no DWARF: send no source lines or inlined calls", NULL },
		{ "create-tables", 0, POPT_ARG_NONE, &options->create_tables, 0,
		  "only create the tables, as each shard of a cluster needs", NULL },
		server_flags_row(&options->server_flags, &options->server, "to"),
		POPT_TABLEEND,
	};
	if (!command_parse(&command, argc, argv, table, NULL, error) ||
	    !select_options_parse(options->session, error) ||
	    !labels_parse(options->labels, "--label", error) ||
	    !server_flags_parse(&options->server_flags, error))
		return false;
	options->interval = DEFAULT_INTERVAL_SECONDS * NS_PER_SECOND;
	if (!options->interval_text)
		return true;
	if (!duration_parse(options->interval_text, &options->interval, error))
		return command_reject_option(error, "--interval");
	if (options->follow && options->interval)
		return true;
	g_set_error(error, USAGE_ERROR, 0, "--interval goes with --follow, and must be above zero");
	return false;
}

/* Give or take a quarter, so that hosts that started together drift apart. */
static void sleep_about(double seconds)
{
	g_usleep(seconds * g_random_double_range(0.75, 1.25) * G_USEC_PER_SEC);
}

static bool push_with_retries(Pusher *pusher, const Options *options, PushTotals *totals,
			      GError **error)
{
	for (unsigned failures = 0, wait = 1;; failures++) {
		g_autoptr(GError) problem = NULL;
		if (pusher_push(pusher, totals, &problem))
			return true;
		if (!g_error_matches(problem, FLEET_ERROR, FLEET_ERROR_AWAY) ||
		    (!options->follow && failures == RETRIES)) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return false;
		}
		command_note(&command, "%s\nTrying again in about %u s.", problem->message, wait);
		sleep_about(wait);
		wait = MIN(2 * wait, LONGEST_BACK_OFF_SECONDS);
	}
}

static bool push(const Options *options, GError **error)
{
	g_autoptr(ClickHouse) server = clickhouse_new(&options->server);
	if (options->create_tables)
		return schema_ensure(server, error);
	if (!reading_choose(&command, options->session, error))
		return false;
	PushOptions push_options = { options->session->location.path, options->labels,
				     .lines = !options->no_lines };
	g_autoptr(Pusher) pusher = pusher_new(&command, server, &push_options);
	PushTotals totals = { 0 };
	if (!push_with_retries(pusher, options, &totals, error))
		return false;
	if (totals.rows)
		command_note(&command, "sent %s samples as %s rows",
			     amount_count(totals.samples).text, amount_count(totals.rows).text);
	else
		command_note(&command, "there is nothing new to send");
	while (options->follow) {
		sleep_about((double)options->interval / NS_PER_SECOND);
		if (!push_with_retries(pusher, options, &totals, error))
			return false;
	}
	if (totals.unreadable_files)
		g_set_error(error, FLEET_ERROR, FLEET_ERROR_FAILED,
			    "not everything was sent: %u of the files could not be read",
			    totals.unreadable_files);
	return !totals.unreadable_files;
}

int main(int argc, const char **argv)
{
	g_auto(Options) options = { .session = select_options_new() };
	g_autoptr(GError) error = NULL;
	if (parse(&options, argc, argv, &error) && !push(&options, &error) &&
	    options.server.cluster && error->domain == FLEET_ERROR &&
	    strstr(error->message, "_shard"))
		command_note(&command,
			     "each shard needs its tables first: "
			     "tally push --to SHARD --cluster %s --create-tables",
			     options.server.cluster);
	return command_finish(&command, error);
}
