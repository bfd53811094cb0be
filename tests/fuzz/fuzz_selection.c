/* Each line is an argument of `tally report`. The first two are also a pattern and a name. */
#include "tests/fuzz/fuzz.h"
#include "tools/cli/fit.h"
#include "tools/cli/printable.h"
#include "tools/profile/pattern.h"
#include "tools/select/options.h"
#include "tools/views/report/report.h"

enum {
	MOST_ARGUMENTS = 8,
	WIDTH = 20
};

static void parse_options(GStrv lines)
{
	g_autoptr(SelectOptions) select = select_options_new();
	g_autoptr(Report) report = report_new();
	const struct poptOption options[] = { select_options_row(select, FROM_FILES),
					      report_options(report), POPT_TABLEEND };
	/* popt leaks the earlier value of a repeated option, so each argument is parsed alone. */
	poptContext context =
		poptGetContext(NULL, 1, (const char **)lines, options, POPT_CONTEXT_KEEP_FIRST);
	poptGetNextOpt(context);
	poptFreeContext(context);
	g_autoptr(GError) error = NULL;
	if (select_options_parse(select, &error))
		report_parse(report, FORMAT_TEXT, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_auto(GStrv) lines = g_strsplit(text, "\n", MOST_ARGUMENTS);
	for (char **line = lines; *line; line++)
		parse_options((char *[]){ *line, NULL });
	if (g_strv_length(lines) < 2)
		return 0;
	symbol_matches(lines[0], lines[1]);
	cgroup_matches(lines[0], lines[1]);
	g_autofree char *name = text_as_printable(lines[1]);
	g_autofree char *fitted = text_fit(name, WIDTH, CUT_SYMBOL);
	g_assert_cmpuint(text_width(fitted), <=, WIDTH);
	return 0;
}
