/* tally record: samples a command, processes, a cgroup or the machine into a session. */
#include "libevents/launch.h"
#include "tools/control/record/recording.h"

enum {
	MAX_REPEAT = 10000
};

static const Command command = {
	.name = "tally record",
	.usage = "[OPTION...] (-p PID | -a | --cgroup PATH | [--] CMD...)",
	.summary = "Samples a program and all that it starts, running processes, a cgroup or the\n"
		   "machine, with whole stacks, into ./tally_data. The run before moves to\n"
		   "tally_data/previous. It exits with the status of CMD.",
	.examples = "  tally record -- make -j8 && tally report\n"
		    "  tally record -p 1234 --duration 30s --off-cpu\n"
		    "  tally record --alloc -- ./server && tally report -e live-bytes\n"
		    "  sudo tally record -a --duration 10s\n"
		    "  tally record --repeat 5 -e cycles,page-faults -- ./benchmark\n",
	.takes_operands = true,
	.runs_program = true,
};

static bool check(const Recording *recording, int repeat, GError **error)
{
	const Settings *settings = recording->settings;
	unsigned scopes = settings->all + (settings->pids->len > 0) + (settings->cgroups->len > 0);
	const char *mistake = NULL;
	if (!recording->argv[0] && scopes == 0)
		mistake = "say what to sample: a command, -p PID, -a or --cgroup PATH";
	else if (settings->alloc && (scopes || !recording->argv[0]))
		mistake = "--alloc follows only a command that it starts: for others, use --growth";
	else if (settings->alloc &&
		 (settings->call_graph == CALL_GRAPH_NONE || tally_cpus_count(&settings->cpus)))
		mistake =
			"--alloc needs stacks and all CPUs: leave out --call-graph none and --cpus";
	else if (repeat < 1 || repeat > MAX_REPEAT)
		mistake = "--repeat takes a number from 1 to 10000";
	else if (!recording->argv[0] && (repeat > 1 || recording->user))
		mistake = "--repeat and --user need a command to run";
	else if (repeat > 1 && settings->duration)
		mistake = "give either --repeat or --duration, not both";
	if (mistake)
		g_set_error_literal(error, USAGE_ERROR, 0, mistake);
	return !mistake;
}

int main(int argc, const char **argv)
{
	g_autoptr(SettingFlags) flags = setting_flags_new(FOR_RECORD);
	g_autofree char *user = NULL;
	int repeat = 1, best_effort = 0, quiet = 0;
	const struct poptOption own[] = {
		{ "repeat", 'r', POPT_ARG_INT, &repeat, 0,
		  "run CMD this many times, so that tally diff can tell change from noise", "N" },
		{ "user", 0, POPT_ARG_STRING, &user, 0, "under sudo, run CMD as this user",
		  "NAME" },
		{ "best-effort", 0, POPT_ARG_NONE, &best_effort, 0,
		  "run CMD even where it cannot be sampled", NULL },
		{ "quiet", 'q', POPT_ARG_NONE, &quiet, 0, "print no summary", NULL },
		POPT_TABLEEND,
	};
	const struct poptOption options[] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, setting_flags_table(flags), 0, NULL, NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)own, 0, NULL, NULL },
		POPT_TABLEEND,
	};

	g_autoptr(GError) error = NULL;
	g_auto(GStrv) program = NULL;
	g_autoptr(Settings) settings = settings_new(FOR_RECORD);
	if (command_parse(&command, argc, argv, options, &program, &error) &&
	    setting_flags_apply(flags, settings, &error)) {
		Recording recording = { .command = &command,
					.settings = settings,
					.argv = program,
					.user = user,
					.repeat = (unsigned)repeat,
					.best_effort = best_effort,
					.quiet = quiet };
		if (check(&recording, repeat, &error))
			return recording_run(&recording);
	}
	command_finish(&command, error);
	return TALLY_EXIT_FAILED;
}
