/* tally check: shows what this user can profile here. */
#include "daemon/event_text.h"
#include "libevents/access.h"
#include "tools/cli/command.h"
#include "tools/cli/row_writer.h"
#include "tools/cli/terminal.h"
#include "tools/control/counting/abilities.h"

#include <sys/utsname.h>
#include <unistd.h>

static const Command command = {
	.name = "tally check",
	.usage = "[OPTION...]",
	.summary = "Shows what you can profile here, and how to allow more.\n"
		   "Exits with 0 if 'tally record -- CMD' would work, and else with 1.",
	.examples = "  tally check\n"
		    "  tally check --quiet || echo 'use sudo'\n",
};

static void print_reason(Terminal *terminal, const char *reason)
{
	g_auto(GStrv) lines = g_strsplit(reason, "\n", -1);
	for (char **line = lines; *line; line++)
		terminal_paragraph(terminal, STYLE_DIM, 7, "       %s", *line);
}

static void print_text(const TallyAccess *access, const char *release)
{
	g_autoptr(Terminal) terminal = terminal_open(stdout, false);
	terminal_paragraph(terminal, STYLE_PLAIN, 0,
			   "On Linux %s, with kernel.perf_event_paranoid at %d, user %d can:",
			   release, access->paranoid, geteuid());
	TallyError previous = { 0 };
	for (const Ability *ability = abilities; ability->name; ability++) {
		TallyError obstacle;
		bool works = ability->works(&obstacle);
		terminal_write(terminal, works ? STYLE_GREEN : STYLE_RED,
			       works ? "  yes  " : "  no   ");
		terminal_paragraph(terminal, STYLE_PLAIN, 7, "%s", ability->description);
		if (works)
			continue;
		bool repeats =
			strcmp(events_error_reason(&obstacle), events_error_reason(&previous)) == 0;
		print_reason(terminal,
			     repeats ? "for the same reason" : events_error_reason(&obstacle));
		previous = obstacle;
	}
}

static void print_json(const TallyAccess *access, const char *release)
{
	g_autoptr(json_object) head = json_document_new();
	json_set_text(head, "kernel", release);
	json_set(head, "paranoid", json_object_new_int(access->paranoid));
	json_set_count(head, "max_sample_rate", access->max_sample_rate);
	g_autoptr(RowWriter) rows = row_writer_open(stdout, FORMAT_JSON, head, NULL);
	for (const Ability *ability = abilities; ability->name; ability++) {
		TallyError obstacle;
		bool works = ability->works(&obstacle);
		json_object *row = json_object_new_object();
		json_set_text(row, "ability", ability->name);
		json_set(row, "works", json_object_new_boolean(works));
		json_set_text(row, "obstacle", works ? NULL : obstacle_name(obstacle.kind));
		json_set_text(row, "reason", works ? NULL : events_error_reason(&obstacle));
		row_writer_add(rows, row);
	}
}

int main(int argc, const char **argv)
{
	int quiet = 0;
	g_autofree char *typed_format = NULL;
	const struct poptOption options[] = {
		{ "quiet", 'q', POPT_ARG_NONE, &quiet, 0, "print nothing", NULL },
		{ "format", 0, POPT_ARG_STRING, &typed_format, 0, "text or json", "FORMAT" },
		POPT_TABLEEND,
	};
	g_autoptr(GError) error = NULL;
	Format format;
	if (!command_parse(&command, argc, argv, options, NULL, &error) ||
	    !format_parse(typed_format, FORMAT_TEXT | FORMAT_JSON, &format, &error))
		return command_finish(&command, error);

	tally_access_raise_descriptor_limit();
	TallyAccess access = { .size = sizeof access };
	tally_access_read(&access);
	struct utsname system;
	uname(&system);
	if (!quiet)
		(format == FORMAT_JSON ? print_json : print_text)(&access, system.release);
	TallyError obstacle;
	return abilities[0].works(&obstacle) ? command_finish(&command, NULL) : EXIT_FAILURE;
}
