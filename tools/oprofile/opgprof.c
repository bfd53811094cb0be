#include "tools/formats/export/exporter.h"
#include "tools/oprofile/spec_profile.h"

static const Command command = {
	.name = "opgprof",
	.usage = "[OPTION...] [SPECIFICATION...]",
	.summary = "Writes a gmon.out for gprof, of the image named or else the busiest program.",
	.examples = "  opgprof ./program && gprof -p ./program\n",
	.takes_operands = true,
};

static bool write_gmon(const SessionOptions *session, GStrv words, const char *output,
		       GError **error)
{
	g_autoptr(GPtrArray) specs = single_spec_parse(words, error);
	if (!specs)
		return false;
	const Exporter *gmon = exporter_find("gmon", NULL);
	g_autoptr(Profile) profile =
		spec_profile_open(&command, session, specs->pdata[0], gmon->detail.flags, error);
	return profile &&
	       exporter_run(&command, gmon, profile, output ? output : "gmon.out", error);
}

int main(int argc, const char **argv)
{
	SessionOptions session = { 0 };
	g_autofree char *output = NULL;
	const struct poptOption table[] = {
		{ "output-filename", 'o', POPT_ARG_STRING, &output, 0,
		  "the file to write (default: gmon.out)", "FILE" },
		IGNORED_OPTION("threshold", 't', "PERCENT"),
		session_options_row(&session),
		POPT_TABLEEND,
	};
	g_auto(GStrv) words = NULL;
	g_autoptr(GError) error = NULL;
	if (old_command_parse(&command, argc, argv, table, &words, &error))
		write_gmon(&session, words, output, &error);
	session_options_clear(&session);
	return command_finish(&command, error);
}
