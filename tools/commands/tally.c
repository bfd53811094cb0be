/* tally COMMAND runs tally-COMMAND, so that each command loads only the libraries it needs. */
#include "libevents/parse/nearest.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
	EXIT_USAGE = 2
};

static const struct {
	const char *heading; /* starts a group */
	const char *name;
	const char *summary;
} commands[] = {
	{ "Collect", "record", "profile a program, a running process, a cgroup or the machine" },
	{ NULL, "compare", "run two commands in turns, and say which is slower and where" },
	{ NULL, "stat", "count events instead of sampling them" },
	{ NULL, "start", "start the daemon, which profiles the machine until it is stopped" },
	{ NULL, "stop", "stop the daemon" },
	{ NULL, "status", "show what the daemon has sampled, lost and used" },
	{ NULL, "flush", "make the daemon write what it holds" },
	{ NULL, "compact", "summarise a session, and thin its past to a size" },
	{ "Ask", "report", "where the time went, by function, line, process or call tree" },
	{ NULL, "view", "explore any moment in the browser" },
	{ NULL, "annotate", "samples beside the source or the assembly" },
	{ NULL, "diff", "what changed between two profiles" },
	{ NULL, "explain", "what was unusual: when, in which service and in which function" },
	{ NULL, "log", "crashes, kills, new builds, storms of forks and throttling" },
	{ NULL, "timeline", "CPU use, waits, memory, disk and pressure over time" },
	{ NULL, "top", "a live view" },
	{ NULL, "info", "what a session holds, and what it missed" },
	{ "Share", "export", "write a flame graph, or another tool's format" },
	{ NULL, "archive", "write one file that reads on any machine" },
	{ NULL, "import", "read perf.data, an OProfile session or folded stacks" },
	{ NULL, "push", "send samples to ClickHouse" },
	{ NULL, "fleet", "report on all the machines that push" },
	{ "This machine", "check", "what can be profiled here, and how to allow more" },
	{ NULL, "list", "the events that can be counted here" },
};
enum {
	COMMAND_COUNT = sizeof commands / sizeof commands[0]
};

static void print_help(FILE *out)
{
	fputs("Usage: tally COMMAND [OPTION...]\n\nA sampling profiler for Linux.\n", out);
	for (size_t i = 0; i < COMMAND_COUNT; i++) {
		if (commands[i].heading)
			fprintf(out, "\n%s\n", commands[i].heading);
		fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
	}
	fputs("\nExamples:\n"
	      "  tally record -- ./program && tally report\n"
	      "  sudo tally start; sudo tally report --since '10m ago'\n"
	      "  tally report --help\n",
	      out);
}

static const char *find_command(const char *typed)
{
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		if (strcasecmp(typed, commands[i].name) == 0)
			return commands[i].name;
	return NULL;
}

/* Returns only on failure. */
static void run_from(const char *directory, const char *name, char **argv)
{
	char path[PATH_MAX + NAME_MAX];
	snprintf(path, sizeof path, "%s/tally-%s", directory, name);
	argv[0] = path;
	execv(path, argv);
	argv[0] = NULL;
}

static int run(const char *name, char **argv)
{
	/* The commands lie beside this program in a build tree, else in PKGLIBEXECDIR. */
	char self[PATH_MAX];
	if (realpath("/proc/self/exe", self)) {
		*strrchr(self, '/') = '\0';
		run_from(self, name, argv);
	}
	run_from(PKGLIBEXECDIR, name, argv);
	fprintf(stderr, "tally: cannot run %s/tally-%s: %s\n", PKGLIBEXECDIR, name,
		errno == ENOENT ? "tally was built without it, or is not fully installed"
				: strerror(errno));
	return EXIT_FAILURE;
}

static int refuse(const char *typed)
{
	Nearest nearest = { .typed = typed + strspn(typed, "-") };
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		nearest_offer(&nearest, commands[i].name);
	nearest_offer(&nearest, "help");
	fprintf(stderr, "tally: there is no command '%s'\n", typed);
	for (size_t i = 0;
	     i < nearest.count && nearest.best[i].distance == nearest.best[0].distance; i++)
		fprintf(stderr, "%s'tally %s'", i ? " or " : "Did you mean ", nearest.best[i].name);
	fputs(nearest.count ? "?\n" : "Try 'tally --help'.\n", stderr);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	const char *typed = argv[1];
	if (strcmp(typed, "--version") == 0) {
		puts("tally " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}
	if (strcmp(typed, "--help") == 0 || strcmp(typed, "-h") == 0 ||
	    strcmp(typed, "help") == 0) {
		const char *topic = argc > 2 ? find_command(argv[2]) : NULL;
		if (topic)
			return run(topic, (char *[]){ NULL, "--help", NULL });
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	const char *name = find_command(typed);
	return name ? run(name, argv + 1) : refuse(typed);
}
