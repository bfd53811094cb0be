#include "libevents/parse/pmu_terms.h"

#include "libevents/parse/generic.h"
#include "libevents/parse/nearest.h"

#include <locale.h>

typedef struct {
	Draft *draft;
	const Pmu *pmu;
	const char *typed;	       /* all the terms */
	char spelled[EVENT_TEXT_SIZE]; /* the terms for the event's `base`, each after a comma */
} Terms;

bool raw_code_parse(const char *text, uint64_t *config)
{
	const char *digits = text_after(text, "r");
	if (!digits)
		return false;
	char number[EVENT_TEXT_SIZE];
	TEXT_SET(number, "%s%s", text_after(digits, "0x") ? "" : "0x", digits);
	return text_to_number(number, config);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	return strcmp(name, "config") == 0    ? &attr->config
	       : strcmp(name, "config1") == 0 ? &attr->config1
	       : strcmp(name, "config2") == 0 ? &attr->config2
					      : NULL;
}

/*
 * A format such as "config:0-7,32-35" gives the bits that take a value, its lowest first. The list
 * has the syntax of a list of CPUs, so it is parsed as one.
 */
static bool deposit(Terms *terms, const char *name, char *format, uint64_t value)
{
	__u64 *word = config_word(&terms->draft->event->attr, strsep(&format, ":"));
	TallyCpus bits;
	if (!word || !format || !tally_cpus_parse(format, &bits, NULL) ||
	    tally_cpus_next(&bits, 63) >= 0)
		return fail_as(terms->draft->error, TALLY_ERROR_UNSUPPORTED, 0,
			       "the term %s has a format that is not supported", name);
	for (int bit = -1; (bit = tally_cpus_next(&bits, bit)) >= 0; value >>= 1)
		*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
	return !value || fail_invalid(terms->draft->error, "%s has only %zu bits", name,
				      tally_cpus_count(&bits));
}

static bool fail_unknown_term(const Terms *terms, const char *name)
{
	Nearest nearest = { .typed = name };
	SCOPED(release_listing) DirectoryListing formats = pmu_list(terms->pmu, "format");
	SCOPED(release_listing) DirectoryListing events = pmu_list(terms->pmu, "events");
	char advice[EVENT_TEXT_SIZE] = "Its terms are";
	for (int i = 0; i < formats.count; i++) {
		nearest_offer(&nearest, listing_name(&formats, i));
		TEXT_APPEND(advice, " %s,", listing_name(&formats, i));
	}
	TEXT_APPEND(advice, " config, config1, config2, name, period and freq.");
	for (int i = 0; i < events.count; i++)
		if (pmu_is_event_file(listing_name(&events, i)))
			nearest_offer(&nearest, listing_name(&events, i));
	return nearest_fail(&nearest, terms->draft->error, "event or term", advice);
}

/* "name=value", or "name" for 1. */
static bool set_field(Terms *terms, const char *term)
{
	char copy[EVENT_TEXT_SIZE], format[EVENT_WORD_SIZE];
	TEXT_SET(copy, "%s", term);
	char *text = copy;
	const char *name = text_trimmed(strsep(&text, "="));
	struct perf_event_attr *attr = &terms->draft->event->attr;
	uint64_t value = 1;
	if (config_word(attr, name)) {
		TEXT_SET(format, "%s:0-63", name);
	} else if (!pmu_read(terms->pmu, "format", name, format, sizeof format)) {
		if (text || !raw_code_parse(name, &value))
			return fail_unknown_term(terms, name);
		TEXT_SET(format, "config:0-63");
	}
	if (text && !text_to_number(text_trimmed(text), &value))
		return fail_invalid(terms->draft->error, "%s needs a number, not '%s'", name, text);
	return deposit(terms, name, format, value);
}

static void read_unit(const Terms *terms, const char *alias)
{
	TallyEvent *event = terms->draft->event;
	char name[EVENT_TEXT_SIZE], scale[64];
	TEXT_SET(name, "%s.unit", alias);
	pmu_read(terms->pmu, "events", name, event->unit, sizeof event->unit);
	TEXT_SET(name, "%s.scale", alias);
	locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
	if (plain && pmu_read(terms->pmu, "events", name, scale, sizeof scale))
		event->info.scale = strtod_l(scale, NULL, plain);
	if (plain)
		freelocale(plain);
}

static bool was_typed(const Terms *terms, const char *name)
{
	char copy[EVENT_TEXT_SIZE];
	TEXT_SET(copy, "%s", terms->typed);
	for (char *rest = copy; rest;) {
		char *value = strsep(&rest, ",");
		if (strcmp(text_trimmed(strsep(&value, "=")), name) == 0 && value)
			return true;
	}
	return false;
}

/* An alias leaves "name=?" for the user to fill in. */
static bool set_alias_term(Terms *terms, char *term)
{
	char *open = strstr(term, "=?");
	if (!open)
		return set_field(terms, term);
	*open = '\0';
	return was_typed(terms, term) ||
	       fail_invalid(terms->draft->error, "it needs a value for %s=N", term);
}

static Match set_alias(Terms *terms, const char *name)
{
	SCOPED(release_listing) DirectoryListing events = pmu_list(terms->pmu, "events");
	const char *alias = listing_find(&events, name);
	char text[EVENT_TEXT_SIZE];
	if (!alias || !pmu_is_event_file(alias) ||
	    !pmu_read(terms->pmu, "events", alias, text, sizeof text))
		return MATCH_NONE;
	for (char *rest = text; rest;)
		if (!set_alias_term(terms, text_trimmed(strsep(&rest, ","))))
			return MATCH_FAILED;
	read_unit(terms, alias);
	TEXT_APPEND(terms->spelled, ",%s", alias);
	return MATCH_FOUND;
}

static bool set_generic(Terms *terms, const char *name, bool hybrid)
{
	TallyEvent found = { 0 };
	if (!terms->pmu->core || !generic_find(&(Draft){ .event = &found }, name, 0) ||
	    !found.info.hardware)
		return false;
	TallyEvent *event = terms->draft->event;
	event->attr.type = found.attr.type;
	event->attr.config = found.attr.config | (hybrid ? (uint64_t)terms->pmu->type << 32 : 0);
	TEXT_APPEND(terms->spelled, ",%s", found.base);
	return true;
}

/* With several kinds of core, "cpu_atom/cycles/" is the generic event for one of them. */
static Match set_named(Terms *terms, const char *name)
{
	Pmu kinds[MOST_CORE_KINDS];
	if (terms->pmu->core && pmu_core_kinds(&terms->draft->options, kinds) &&
	    set_generic(terms, name, true))
		return MATCH_FOUND;
	Match match = set_alias(terms, name);
	return match == MATCH_NONE && set_generic(terms, name, false) ? MATCH_FOUND : match;
}

static bool set_term(Terms *terms, const char *term)
{
	Match match = draft_set_rate(terms->draft, term);
	if (match != MATCH_NONE)
		return match == MATCH_FOUND;
	TEXT_APPEND(terms->spelled, ",%s", term);
	const char *label = text_after(term, "name=");
	if (label)
		TEXT_SET(terms->draft->event->shown, "%s", label);
	return label || set_field(terms, term);
}

bool pmu_terms_parse(Draft *draft, const Pmu *pmu, const char *typed)
{
	Terms terms = { .draft = draft, .pmu = pmu, .typed = typed };
	draft_set_code(draft, pmu->type, 0);
	pmu_adopt(pmu, draft);

	/* The named event comes first, wherever it stands, so that other terms can change it. */
	char copy[EVENT_TEXT_SIZE], others[EVENT_TEXT_SIZE] = "";
	TEXT_SET(copy, "%s", typed);
	for (char *rest = copy; rest;) {
		const char *term = text_trimmed(strsep(&rest, ","));
		bool is_second = terms.spelled[0];
		Match match = strchr(term, '=') ? MATCH_NONE : set_named(&terms, term);
		if (match == MATCH_FAILED)
			return false;
		if (match == MATCH_FOUND && is_second)
			return fail_invalid(draft->error,
					    "it names two events; write each on its own");
		if (match == MATCH_NONE)
			TEXT_APPEND(others, "%s,", term);
	}
	for (char *rest = others; rest;) {
		const char *term = strsep(&rest, ",");
		if (term[0] && !set_term(&terms, term))
			return false;
	}
	TEXT_SET(draft->event->base, "%s/%s/", pmu->name, terms.spelled + (terms.spelled[0] != 0));
	return true;
}

Match pmu_terms_find_alias(Draft *draft, const char *name)
{
	SCOPED(release_listing) DirectoryListing names = pmu_names(&draft->options);
	Pmu pmu, owner = { .name = "" };
	for (int i = 0; i < names.count; i++) {
		if (!pmu_find(&draft->options, listing_name(&names, i), &pmu))
			continue;
		SCOPED(release_listing) DirectoryListing events = pmu_list(&pmu, "events");
		if (!listing_find(&events, name) || !pmu_is_event_file(name))
			continue;
		if (owner.name[0])
			return match_if(fail_invalid(
				draft->error,
				"several PMUs have it; choose one, as in %s/%s/ or %s/%s/",
				owner.name, name, pmu.name, name));
		owner = pmu;
	}
	return owner.name[0] ? match_if(pmu_terms_parse(draft, &owner, name)) : MATCH_NONE;
}
