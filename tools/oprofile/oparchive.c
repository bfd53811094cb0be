#include "libsample/store/error.h"
#include "tools/formats/archive/archiver.h"
#include "tools/oprofile/old_text.h"
#include "tools/oprofile/spec_profile.h"

static const Command command = {
	.name = "oparchive",
	.usage = "-o DIR [OPTION...] [SPECIFICATION...]",
	.summary =
		"Saves samples with their binaries and debug info, to be read anywhere as archive:DIR.",
	.examples = "  oparchive -o saved && opreport -l archive:saved\n",
	.takes_operands = true,
};

typedef struct {
	SessionOptions session;
	char *output;
	int list;
} Options;

static bool list_files(const OldSession *session, GError **error)
{
	Query query = select_options_query(session->select, (Detail){ .flags = DETAIL_STACKS });
	g_autoptr(Profile) profile = query_store_ask(session->store, &query, NULL, error);
	for (uint32_t i = 0; profile && i < profile->image_count; i++) {
		if (profile->images[i].info.kind != IMAGE_USER)
			continue;
		put_printable(profile->images[i].info.path, stdout);
		putchar('\n');
	}
	return profile;
}

static bool archive(const Options *options, GStrv words, GError **error)
{
	if (!options->output && !options->list)
		return usage_fail(error, "name the directory to write with --output-directory");
	g_autoptr(GPtrArray) specs = single_spec_parse(words, error);
	g_autoptr(OldSession) session =
		specs ? spec_session_open(&command, &options->session, specs->pdata[0], error)
		      : NULL;
	if (!session)
		return false;
	if (options->list)
		return list_files(session, error);
	if (g_mkdir_with_parents(options->output, 0777) != 0)
		return store_fail(error, "create", options->output);
	g_autofree char *path = g_build_filename(options->output, ARCHIVE_NAME, NULL);
	return archive_write(&command, session->select, path, true, error);
}

int main(int argc, const char **argv)
{
	Options options = { 0 };
	const struct poptOption table[] = {
		{ "output-directory", 'o', POPT_ARG_STRING, &options.output, 0,
		  "the directory to write", "DIR" },
		{ "list-files", 'l', POPT_ARG_NONE, &options.list, 0,
		  "only list the binaries that it would take", NULL },
		session_options_row(&options.session),
		POPT_TABLEEND,
	};
	g_auto(GStrv) words = NULL;
	g_autoptr(GError) error = NULL;
	if (old_command_parse(&command, argc, argv, table, &words, &error))
		archive(&options, words, &error);
	session_options_clear(&options.session);
	g_free(options.output);
	return command_finish(&command, error);
}
