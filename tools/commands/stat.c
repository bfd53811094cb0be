/* tally stat: counts events instead of sampling them. */
#include "tools/control/counting/stat_run.h"

static const Command command = {
	.name = "tally stat",
	.usage = "[OPTION...] (-p PID | -t TID | --cgroup PATH | -a | [--] CMD...)",
	.summary = "Counts events in a command, in running processes, in a cgroup or on the whole "
		   "machine.",
	.examples = "  tally stat -- make\n"
		    "  tally stat --repeat 10 -e task-clock,page-faults -- ./program\n"
		    "  tally stat -p 1234 --per-thread --duration 5s\n"
		    "  sudo tally stat -a -e sched:sched_switch --interval 1s --format csv\n",
	.takes_operands = true,
	.runs_program = true,
};

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	g_auto(StatOptions) options = { 0 };
	int status = TALLY_EXIT_FAILED;
	if (!stat_options_parse(&options, &command, argc, argv, &error) ||
	    !stat_run(&options, &command, &status, &error))
		command_finish(&command, error);
	return status;
}
