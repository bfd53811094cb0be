#include "tools/control/counting/event_listing.h"

#include "libevents/catalog.h"
#include "tools/cli/row_writer.h"
#include "tools/cli/terminal.h"
#include "tools/control/counting/trial.h"

#include <fnmatch.h>

enum {
	NAME_WIDTH = 34
};

typedef struct {
	TallyEventKind kind;
	const char *name, *heading;
} Kind;

static const Kind kinds[] = {
	{ TALLY_KIND_SOFTWARE, "software", "Software events" },
	{ TALLY_KIND_HARDWARE, "hardware", "Hardware events" },
	{ TALLY_KIND_CACHE, "cache", "Cache events" },
	{ TALLY_KIND_PMU, "pmu", "Events of the kernel's PMUs" },
	{ TALLY_KIND_CPU, "cpu", "This CPU's own events, with their unit masks" },
	{ TALLY_KIND_TRACEPOINT, "tracepoint", "Tracepoints" },
};

static const char *const other_forms[][2] = {
	{ "rCODE", "a raw hardware event, in hexadecimal" },
	{ "PMU/TERM=VALUE,.../", "an event by the terms of a PMU" },
	{ "mem:ADDRESS[/LENGTH][:rwx]", "accesses to an address" },
	{ "uprobe:FILE:SYMBOL", "calls of a function" },
	{ "NAME:COUNT[:MASK[:KERNEL[:USER]]]", "as OProfile writes an event" },
};

typedef struct {
	const ListOptions *options;
	const char *pattern;
	const Kind *kind;
	bool kind_has_heading;
	size_t shown, hidden;
	Terminal *terminal; /* NULL for JSON, which goes to `rows` */
	RowWriter *rows;
} Lister;

static bool name_matches(const char *pattern, const char *name)
{
	return name && (strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
						: strcasestr(name, pattern) != NULL);
}

static bool matches(const char *pattern, const TallyCatalogEntry *entry)
{
	bool found = name_matches(pattern, entry->name) || name_matches(pattern, entry->alias);
	for (size_t i = 0; !found && i < entry->unit_mask_count; i++)
		found = name_matches(pattern, entry->unit_masks[i].name);
	return found;
}

/*
 * The kernel lists only the PMU events and tracepoints that it has, so only other events are tried.
 * A refusal for lack of privilege does not show that an event is absent.
 */
static bool is_present(const TallyCatalogEntry *entry)
{
	if (entry->kind & (TALLY_KIND_PMU | TALLY_KIND_TRACEPOINT))
		return true;
	g_autofree char *event =
		g_strconcat(entry->kind == TALLY_KIND_CPU ? "cycles" : entry->name, ":u", NULL);
	TallyError error;
	return trial_run((Trial){ .event = event }, &error) ||
	       error.kind != TALLY_ERROR_UNSUPPORTED;
}

static void print_item(Terminal *terminal, int indent, const char *name, const char *description)
{
	terminal_paragraph(terminal, STYLE_PLAIN, NAME_WIDTH + 3, "%*s%-*s%s%s", indent, "",
			   *description ? NAME_WIDTH + 2 - indent : 0, name,
			   *description ? " " : "", description);
}

static void print_heading(Lister *lister, const char *heading)
{
	terminal_write(lister->terminal, STYLE_PLAIN, lister->shown ? "\n" : "");
	terminal_paragraph(lister->terminal, STYLE_BOLD, 0, "%s", heading);
}

static void print_entry(Lister *lister, const TallyCatalogEntry *entry, bool present)
{
	if (!lister->kind_has_heading)
		print_heading(lister, lister->kind->heading);
	lister->kind_has_heading = true;
	g_autofree char *name = g_strjoin(", ", entry->name, entry->alias, NULL);
	g_autofree char *text = g_strconcat(present ? "" : "(not here) ", entry->description, NULL);
	print_item(lister->terminal, 2, name, text);
	for (size_t i = 0; i < entry->unit_mask_count; i++) {
		const TallyUnitMask *mask = &entry->unit_masks[i];
		g_autofree char *label =
			g_strdup_printf(":%s (0x%02" G_GINT64_MODIFIER "x%s)", mask->name,
					mask->code, mask->is_default ? ", default" : "");
		print_item(lister->terminal, 4, label, mask->description ? mask->description : "");
	}
}

static void write_entry(Lister *lister, const TallyCatalogEntry *entry, bool present)
{
	json_object *row = json_object_new_object();
	json_set_text(row, "event", entry->name);
	json_set_text(row, "alias", entry->alias);
	json_set_text(row, "kind", lister->kind->name);
	json_set_text(row, "description", entry->description[0] ? entry->description : NULL);
	json_set(row, "present", json_object_new_boolean(present));
	json_object *masks = json_set_array(row, "unit_masks");
	for (size_t i = 0; i < entry->unit_mask_count; i++) {
		json_object *mask = json_object_new_object();
		json_set_text(mask, "name", entry->unit_masks[i].name);
		json_set_count(mask, "code", entry->unit_masks[i].code);
		json_set(mask, "default", json_object_new_boolean(entry->unit_masks[i].is_default));
		json_set_text(mask, "description", entry->unit_masks[i].description);
		json_object_array_add(masks, mask);
	}
	row_writer_add(lister->rows, row);
}

static void visit_entry(void *context, const TallyCatalogEntry *entry)
{
	Lister *lister = context;
	if (lister->pattern && !matches(lister->pattern, entry))
		return;
	bool present = is_present(entry);
	if (!present && !lister->options->all) {
		lister->hidden++;
		return;
	}
	(lister->rows ? write_entry : print_entry)(lister, entry, present);
	lister->shown++;
}

static void describe_pmu(void *pmus, const TallyPmu *pmu)
{
	json_object *object = json_object_new_object();
	json_set_text(object, "name", pmu->name);
	json_set_text(object, "source", pmu->from_libpfm ? "libpfm4" : "sysfs");
	json_set(object, "core", json_object_new_boolean(pmu->core));
	json_set_text(object, "description", pmu->description[0] ? pmu->description : NULL);
	json_set_text(object, "terms", pmu->terms);
	json_object_array_add(pmus, object);
}

static void print_pmu(void *context, const TallyPmu *pmu)
{
	Lister *lister = context;
	if (!lister->kind_has_heading)
		print_heading(lister, "PMUs, and their terms");
	lister->kind_has_heading = true;
	print_item(lister->terminal, 2, pmu->name,
		   pmu->from_libpfm ? pmu->description : pmu->terms);
}

static void print_ending(Lister *lister)
{
	lister->kind_has_heading = false;
	tally_catalog_pmus(NULL, print_pmu, lister);
	print_heading(lister, "Other forms: see tally-list(1)");
	for (size_t i = 0; i < G_N_ELEMENTS(other_forms); i++)
		print_item(lister->terminal, 2, other_forms[i][0], other_forms[i][1]);
}

static RowWriter *open_rows(void)
{
	g_autoptr(json_object) head = json_document_new();
	tally_catalog_pmus(NULL, describe_pmu, json_set_array(head, "pmus"));
	return row_writer_open(stdout, FORMAT_JSON, head, NULL);
}

static const Kind *kind_named(const char *name)
{
	for (size_t i = 0; name && i < G_N_ELEMENTS(kinds); i++)
		if (g_ascii_strcasecmp(name, kinds[i].name) == 0)
			return &kinds[i];
	return NULL;
}

size_t event_listing_print(const ListOptions *options, GPtrArray *notes)
{
	bool as_text = options->format == FORMAT_TEXT;
	g_autoptr(Terminal) terminal = as_text ? terminal_open(stdout, true) : NULL;
	g_autoptr(RowWriter) rows = as_text ? NULL : open_rows();
	const Kind *only = kind_named(options->pattern);
	Lister lister = { .options = options,
			  .pattern = only ? NULL : options->pattern,
			  .terminal = terminal,
			  .rows = rows };
	for (lister.kind = kinds; lister.kind < kinds + G_N_ELEMENTS(kinds); lister.kind++) {
		TallyError error;
		lister.kind_has_heading = false;
		if ((!only || only == lister.kind) &&
		    !tally_catalog_events(lister.kind->kind, NULL, visit_entry, &lister, &error))
			g_ptr_array_add(notes, g_strdup(error.message));
	}
	if (as_text && !options->pattern)
		print_ending(&lister);
	if (lister.hidden)
		g_ptr_array_add(notes,
				g_strdup_printf("events that this machine cannot count are left "
						"out (%zu); --all shows them",
						lister.hidden));
	return lister.shown + lister.hidden;
}
