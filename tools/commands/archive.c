/* tally archive: writes the chosen samples as one file that reads on any machine. */
#include "tools/formats/archive/archiver.h"

#include <unistd.h>

static const Command command = {
	.name = "tally archive",
	.usage = "[SELECT] [--binaries] -o FILE",
	.summary =
		"Writes one file with the chosen samples and their names, lines and inlined calls.\n"
		"Every command reads it with -d FILE, on any machine.",
	.examples =
		"  tally archive -o slow.tally && tally report -d slow.tally\n"
		"  sudo tally archive --daemon --since 03:00 --until 03:30 --binaries -o night.tally\n",
};

typedef struct {
	SelectOptions *select;
	char *output;
	int binaries;
} Options;

static void options_clear(Options *options)
{
	select_options_free(options->select);
	g_free(options->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool parse(Options *options, int argc, const char **argv, GError **error)
{
	const struct poptOption table[] = {
		{ "output", 'o', POPT_ARG_STRING, &options->output, 0,
		  "the archive to write; - for stdout", "FILE" },
		{ "binaries", 0, POPT_ARG_NONE, &options->binaries, 0,
		  "add the binaries and debug info, for tally annotate", NULL },
		select_options_row(options->select, FROM_FILES),
		POPT_TABLEEND,
	};
	if (!command_parse(&command, argc, argv, table, NULL, error) ||
	    !select_options_parse(options->select, error))
		return false;
	if (options->output && (!g_str_equal(options->output, "-") || !isatty(STDOUT_FILENO)))
		return true;
	g_set_error(error, USAGE_ERROR, 0, "name the file to write with -o FILE");
	return false;
}

int main(int argc, const char **argv)
{
	g_auto(Options) options = { .select = select_options_new() };
	g_autoptr(GError) error = NULL;
	if (parse(&options, argc, argv, &error))
		archive_write(&command, options.select, options.output, options.binaries, &error);
	return command_finish(&command, error);
}
