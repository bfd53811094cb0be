#include "daemon/event_text.h"
#include "libevents/catalog.h"
#include "tools/oprofile/old_command.h"

#include <inttypes.h>

#define DEFAULT_EVENT "cpu-clock:1001001:0:1:1"

static const Command command = {
	.name = "ophelp",
	.usage = "[OPTION...] [EVENT...]",
	.summary = "Lists the events that operf and ocount know here, or prints one's code.",
	.examples = "  ophelp\n"
		    "  ophelp --check-events CPU_CLK_UNHALTED:100000\n",
	.takes_operands = true,
};

typedef struct {
	int cpu_type, default_event, check, xml;
	char *other_cpu, *unit_mask, *extra_mask;
} Options;

static void find_model(void *context, const TallyPmu *pmu)
{
	char **model = context;
	if (pmu->core && pmu->from_libpfm && !*model)
		*model = g_strdup(pmu->description);
}

static char *cpu_type(void)
{
	char *model = NULL;
	tally_catalog_pmus(NULL, find_model, &model);
	return model ? model : g_strdup("CPU with timer interrupt");
}

static void print_event(G_GNUC_UNUSED void *context, const TallyCatalogEntry *entry)
{
	printf("%s: (counter: all)\n\t%s\n", entry->name, entry->description);
	if (entry->unit_mask_count)
		puts("\tUnit masks\n\t----------");
	for (size_t i = 0; i < entry->unit_mask_count; i++) {
		const TallyUnitMask *mask = &entry->unit_masks[i];
		printf("\t0x%02" PRIx64 ": (name=%s) %s%s\n", mask->code, mask->name,
		       mask->description, mask->is_default ? " (default)" : "");
	}
}

static bool list_events(GError **error)
{
	g_autofree char *type = cpu_type();
	printf("oprofile: available events for CPU type \"%s\"\n\n", type);
	TallyError failure;
	unsigned kinds = TALLY_KIND_CPU | TALLY_KIND_HARDWARE | TALLY_KIND_SOFTWARE;
	return tally_catalog_events(kinds, NULL, print_event, NULL, &failure) ||
	       events_error_set(error, &failure);
}

/* The kernel assigns counters, so a checked event's number is only its place in the list. */
static bool print_number(const Options *options, const char *text, size_t place, GError **error)
{
	TallyError failure;
	TallyEvent *event = tally_event_parse(text, NULL, &failure);
	if (!event)
		return events_error_set(error, &failure);
	const TallyEventInfo *info = tally_event_info(event);
	uint64_t code = info->type == PERF_TYPE_RAW ? info->config & 0xff : info->config;
	printf("%" PRIu64 "\n", options->unit_mask ? info->unit_mask
				: options->check   ? place
						   : code);
	tally_event_free(event);
	return true;
}

static bool answer(const Options *options, GStrv events, GError **error)
{
	if (options->xml)
		return refuse_option(error, "--xml", "use tally list --format json");
	if (options->other_cpu)
		return refuse_option(error, "--cpu-type", "only this machine's events are listed");
	if (options->extra_mask)
		return refuse_option(error, "--extra-mask",
				     "a unit mask's name stands for all its bits");
	if (options->unit_mask)
		return print_number(options, options->unit_mask, 0, error);
	if (options->cpu_type || options->default_event) {
		g_autofree char *type = cpu_type();
		puts(options->cpu_type ? type : DEFAULT_EVENT);
		return true;
	}
	if (!*events)
		return options->check ? usage_fail(error, "name the events to check")
				      : list_events(error);
	for (size_t i = 0; events[i]; i++)
		if (!print_number(options, events[i], i, error))
			return false;
	return true;
}

int main(int argc, const char **argv)
{
	Options options = { 0 };
	const struct poptOption table[] = {
		{ "get-cpu-type", 'r', POPT_ARG_NONE, &options.cpu_type, 0,
		  "print this CPU's model", NULL },
		{ "get-default-event", 'd', POPT_ARG_NONE, &options.default_event, 0,
		  "print what operf samples by default", NULL },
		{ "check-events", 'e', POPT_ARG_NONE, &options.check, 0,
		  "check the events' spelling", NULL },
		{ "unit-mask", 'u', POPT_ARG_STRING, &options.unit_mask, 0,
		  "print the event's default unit mask", "EVENT" },
		IGNORED_OPTION("callgraph", 0, "DEPTH"),
		{ "cpu-type", 'c', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &options.other_cpu, 0,
		  NULL, NULL },
		{ "extra-mask", 'E', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &options.extra_mask,
		  0, NULL, NULL },
		{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &options.xml, 0, NULL,
		  NULL },
		POPT_TABLEEND,
	};
	g_auto(GStrv) events = NULL;
	g_autoptr(GError) error = NULL;
	if (old_command_parse(&command, argc, argv, table, &events, &error))
		answer(&options, events, &error);
	g_free(options.other_cpu);
	g_free(options.unit_mask);
	g_free(options.extra_mask);
	return command_finish(&command, error);
}
