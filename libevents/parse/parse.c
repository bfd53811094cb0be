#include "libevents/parse/parse.h"

#include "libevents/internal/sized.h"
#include "libevents/parse/modifiers.h"
#include "libevents/parse/named.h"
#include "libevents/parse/nearest.h"
#include "libevents/parse/pmu_terms.h"
#include "libevents/parse/probe.h"
#include "libevents/parse/tracepoint.h"

bool event_text_has_own_slashes(const char *text)
{
	return text[0] == '/' || text_after(text, "mem:") || text_after(text, "uprobe:");
}

bool event_text_starts_rate(const char *slash)
{
	return text_after(slash, "/period=") || text_after(slash, "/freq=");
}

/* Cuts "/TERMS/MODIFIERS" off at `slash`, applies the modifiers and gives the terms. */
static char *take_terms(Draft *draft, char *slash)
{
	*slash++ = '\0';
	char *terms = strsep(&slash, "/");
	if (!slash) {
		fail_invalid(draft->error, "a '/' is missing at the end of its terms");
		return NULL;
	}
	return modifiers_apply(draft, slash + (*slash == ':')) ? terms : NULL;
}

static bool take_rate(Draft *draft, char *terms)
{
	while (terms) {
		const char *term = text_trimmed(strsep(&terms, ","));
		Match match = term[0] ? draft_set_rate(draft, term) : MATCH_FOUND;
		if (match == MATCH_NONE)
			fail_invalid(draft->error, "its terms are period=N and freq=N, not '%s'",
				     term);
		if (match != MATCH_FOUND)
			return false;
	}
	return true;
}

/* A breakpoint, a uprobe or a tracepoint's path, each with an optional rate. */
static bool parse_probe_or_path(Draft *draft, char *text)
{
	char *slash = strchr(text, '/');
	while (slash && !event_text_starts_rate(slash))
		slash = strchr(slash + 1, '/');
	if (slash) {
		char *terms = take_terms(draft, slash);
		if (!terms || !take_rate(draft, terms))
			return false;
	}
	char *rest = text;
	const char *first = strsep(&rest, ":");
	if (strcasecmp(first, "mem") == 0)
		return probe_parse_breakpoint(draft, rest);
	if (strcasecmp(first, "uprobe") == 0)
		return probe_parse_uprobe(draft, rest);
	return tracepoint_from_path(draft, first) && modifiers_apply(draft, rest);
}

static bool fail_unknown_pmu(Draft *draft, const char *name)
{
	SCOPED(release_listing) DirectoryListing names = pmu_names(&draft->options);
	Nearest nearest = { .typed = name };
	char advice[600] = "This machine has:";
	for (int i = 0; i < names.count; i++) {
		nearest_offer(&nearest, listing_name(&names, i));
		TEXT_APPEND(advice, " %s", listing_name(&names, i));
	}
	if (strcmp(name, "cpu") == 0 && !nearest.count)
		return fail_as(draft->error, TALLY_ERROR_UNSUPPORTED, 0,
			       "there is no cpu PMU, as is usual in a virtual machine\n%s", advice);
	return nearest_fail(&nearest, draft->error, "PMU", advice);
}

/* PMU/TERMS/, or an event with a rate: NAME/period=N/. */
static bool parse_with_terms(Draft *draft, char *text, char *slash)
{
	bool has_rate = event_text_starts_rate(slash) || slash[1] == '/';
	char *terms = take_terms(draft, slash);
	Pmu pmu;
	if (!terms)
		return false;
	if (pmu_find(&draft->options, text, &pmu))
		return pmu_terms_parse(draft, &pmu, terms);
	if (!has_rate)
		return fail_unknown_pmu(draft, text);
	return take_rate(draft, terms) && named_parse(draft, text);
}

static bool parse_form(Draft *draft, char *text)
{
	if (event_text_has_own_slashes(text))
		return parse_probe_or_path(draft, text);
	char *slash = strchr(text, '/');
	if (slash)
		return parse_with_terms(draft, text, slash);
	Match match = named_parse_oprofile(draft, text);
	return match == MATCH_NONE ? named_parse(draft, text) : match == MATCH_FOUND;
}

bool draft_parse(Draft *draft, const char *text, size_t length)
{
	draft->event = NULL;
	if (length > EVENT_TEXT_MAX)
		return fail_invalid(draft->error, "'%.40s...': an event is at most %d bytes long",
				    text, EVENT_TEXT_MAX);
	char typed[EVENT_TEXT_SIZE], copy[EVENT_TEXT_SIZE];
	TEXT_SET(typed, "%.*s", (int)length, text);
	text = text_trimmed(typed);
	if (!text[0])
		return fail_invalid(draft->error, "an event's name is missing");
	if (!(draft->event = calloc(1, sizeof(TallyEvent))))
		return fail_memory(draft->error);
	TEXT_SET(copy, "%s", text);
	if (parse_form(draft, copy))
		return true;

	free(draft->event);
	draft->event = NULL;
	char quoted[EVENT_TEXT_SIZE];
	TEXT_SET(quoted, "'%.200s'", text);
	if (draft->error && !strstr(draft->error->message, quoted))
		fail_within(draft->error, "%s: ", quoted);
	return false;
}

TallyEvent *tally_event_parse(const char *text, const TallyParseOptions *options, TallyError *error)
{
	Draft draft = { .error = error };
	if (sized_read(&draft.options, sizeof draft.options, options, error) &&
	    draft_parse(&draft, text, strlen(text)))
		draft_finish(&draft);
	return draft.event;
}
