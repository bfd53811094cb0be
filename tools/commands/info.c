/* tally info: shows what a session holds and what it missed. */
#include "tools/views/report/info.h"

#include "tools/select/reading.h"

static const Command command = {
	.name = "tally info",
	.usage = "[OPTION...]",
	.summary = "Shows what a session holds, how it was recorded, and what it missed.",
	.examples = "  tally info\n"
		    "  tally info --images\n"
		    "  tally info --daemon --since yesterday --format json\n",
};

static bool run(int argc, const char **argv, GError **error)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autofree char *format_name = NULL;
	int images = 0;
	const struct poptOption options[] = {
		{ "format", 0, POPT_ARG_STRING, &format_name, 0, "text or json", "FORMAT" },
		{ "images", 0, POPT_ARG_NONE, &images, 0,
		  "list each program and library, and where its names came from", NULL },
		select_options_row(select, FROM_ANYWHERE),
		POPT_TABLEEND,
	};
	Format format;
	if (!command_parse(&command, argc, argv, options, NULL, error) ||
	    !format_parse(format_name, FORMAT_TEXT | FORMAT_JSON, &format, error) ||
	    !select_options_parse(select, error))
		return false;
	g_autoptr(Profile) profile = reading_profile(
		&command, select, info_detail(images || format == FORMAT_JSON), error);
	if (profile)
		info_write(profile, format, images, stdout);
	return profile;
}

int main(int argc, const char **argv)
{
	g_autoptr(GError) error = NULL;
	run(argc, argv, &error);
	return command_finish(&command, error);
}
