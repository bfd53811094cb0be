#include "tools/formats/export/exporter.h"

#include "tools/cli/destination.h"
#include "tools/formats/export/callgrind.h"
#include "tools/formats/export/folded.h"
#include "tools/formats/export/gmon.h"
#include "tools/formats/export/html.h"
#include "tools/formats/export/llvm_sample.h"
#include "tools/formats/export/pprof.h"
#include "tools/formats/export/svg.h"
#include "tools/formats/export/symbol_order.h"
#include "tools/profile/counters.h"
#include "tools/profile/notes.h"

#include <unistd.h>

static const Exporter exporters[] = {
	{ "folded", "one stack a line, for flame graph tools", FOLDED_DETAIL, false, true,
	  folded_write },
	{ "html", "a page with a zoomable flame graph", HTML_DETAIL, false, false, html_write },
	{ "svg", "a flame graph as a static picture", SVG_DETAIL, false, true, svg_write },
	{ "pprof", "gzipped protobuf, for go tool pprof and speedscope", PPROF_DETAIL, true, false,
	  pprof_write },
	{ "callgrind", "for KCachegrind and callgrind_annotate", CALLGRIND_DETAIL, false, false,
	  callgrind_write },
	{ "gmon", "one program's samples, for gprof", GMON_DETAIL, true, true, gmon_write },
	{ "llvm-sample", "for clang's -fprofile-sample-use", LLVM_SAMPLE_DETAIL, false, true,
	  llvm_sample_write },
	{ "symbol-order", "for lld's --symbol-ordering-file", SYMBOL_ORDER_DETAIL, false, true,
	  symbol_order_write },
};

char *exporter_list(void)
{
	GString *list = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++)
		g_string_append_printf(list, "%s  %-14s%s", i ? "\n" : "", exporters[i].name,
				       exporters[i].summary);
	return g_string_free(list, FALSE);
}

const Exporter *exporter_find(const char *name, GError **error)
{
	g_autofree char *typed = g_strstrip(g_strdup(name ? name : ""));
	for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++)
		if (g_ascii_strcasecmp(typed, exporters[i].name) == 0)
			return &exporters[i];
	g_autofree char *list = exporter_list();
	if (name)
		g_set_error(error, USAGE_ERROR, 0, "--format: '%s' is not one of these:\n%s", name,
			    list);
	else
		g_set_error(error, USAGE_ERROR, 0, "choose a --format:\n%s", list);
	return NULL;
}

/* To keep a frequency, the kernel changes the period from one sample to the next. */
static bool counts_mislead(const Profile *profile)
{
	return profile->row_count && !(profile->detail.flags & DETAIL_BY_VALUE) &&
	       profile->events[0].frequency && g_strcmp0(profile->events[0].unit, "ns") != 0;
}

bool exporter_run(const Command *command, const Exporter *exporter, Profile *profile,
		  const char *path, GError **error)
{
	g_autoptr(Destination) destination = destination_open(path, error);
	if (!destination)
		return false;
	if (exporter->binary && isatty(fileno(destination->out))) {
		g_set_error(error, USAGE_ERROR, 0, "%s is not for a terminal: name a file with -o",
			    exporter->name);
		return false;
	}
	profile_lead_with_sampled_event(profile);
	if (exporter->one_event && profile->event_count > 1)
		command_note(command,
			     "%s has room for one event: writing %s (--event takes another)",
			     exporter->name, profile->events[0].name);
	if (!exporter->write(profile, destination->out, error) ||
	    !destination_commit(destination, error))
		return false;
	if (!profile->row_count)
		command_note(command, "no samples %s",
			     profile->coverage.unselected ? "match the selection" : "were taken");
	if (exporter->write == folded_write && counts_mislead(profile))
		command_note(command,
			     "these are counts of samples, which stand for unequal numbers of %s: "
			     "--weigh gives those",
			     profile->events[0].name);
	g_autofree char *precision = profile_precision_text(profile);
	if (precision)
		command_note(command, "%s", precision);
	g_autoptr(GPtrArray) notes = profile_notes(profile);
	for (size_t i = 0; i < notes->len; i++)
		command_note(command, "%s", (const char *)notes->pdata[i]);
	return true;
}
