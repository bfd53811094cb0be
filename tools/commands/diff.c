/* tally diff: shows what changed between two profiles. */
#include "tools/views/diff/diff_command.h"

static const Command command = {
	.name = "tally diff",
	.usage = "[OPTION...] [BEFORE [AFTER]]",
	.summary =
		"Shows what changed between two sessions, the last two recordings or two ranges\n"
		"of time, and whether that is more than noise. For two commands, use tally compare.",
	.examples =
		"  tally record --repeat 5 -- ./old; tally record --repeat 5 -- ./new; tally diff\n"
		"  tally diff baseline/ change/ --inclusive --fail-above 5\n"
		"  tally diff --daemon --before-since 02:00 --before-until 03:00 --since 03:00\n"
		"  tally diff --format html -o diff.html\n",
	.takes_operands = true,
};

int main(int argc, const char **argv)
{
	return diff_command_run(&command, FROM_ANYWHERE, argc, argv);
}
