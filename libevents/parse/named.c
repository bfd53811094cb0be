#include "libevents/parse/named.h"

#include "libevents/parse/cpu_model.h"
#include "libevents/parse/generic.h"
#include "libevents/parse/modifiers.h"
#include "libevents/parse/nearest.h"
#include "libevents/parse/pmu_terms.h"
#include "libevents/parse/tracepoint.h"

#include <ctype.h>
#include <inttypes.h>

/* The colon that ends the name, which may start with "MODEL::". */
static char *end_of_name(char *text)
{
	char *colon = strchr(text, ':');
	return colon && colon[1] == ':' && !isdigit((unsigned char)colon[2])
		       ? strchr(colon + 2, ':')
		       : colon;
}

static void offer_entry(void *nearest, const TallyCatalogEntry *entry)
{
	nearest_offer(nearest, entry->name);
	if (entry->alias)
		nearest_offer(nearest, entry->alias);
}

static bool fail_unknown(Draft *draft, const char *name, const char *tracepoint)
{
	Nearest nearest = { .typed = name };
	char whole[EVENT_TEXT_SIZE];
	tally_catalog_events(~(unsigned)TALLY_KIND_TRACEPOINT, &draft->options, offer_entry,
			     &nearest, NULL);
	if (tracepoint) {
		TEXT_SET(whole, "%s:%s", name, tracepoint);
		Nearest traced = { .typed = whole };
		tally_catalog_events(TALLY_KIND_TRACEPOINT, &draft->options, offer_entry, &traced,
				     NULL);
		if (traced.count || !nearest.count)
			nearest = traced;
	} else if (!nearest.count) {
		tally_catalog_events(TALLY_KIND_TRACEPOINT, &draft->options, offer_entry, &nearest,
				     NULL);
	}
	return nearest_fail(&nearest, draft->error, "event", "See tally list.");
}

/* Names that take no unit mask. */
static Match find_plain(Draft *draft, const char *name)
{
	uint64_t code;
	if (generic_find(draft, name, 0))
		return MATCH_FOUND;
	if (!raw_code_parse(name, &code))
		return pmu_terms_find_alias(draft, name);
	draft_set_code(draft, PERF_TYPE_RAW, code);
	pmu_adopt_by_type(draft);
	TEXT_SET(draft->event->base, "r%" PRIx64, code);
	return MATCH_FOUND;
}

static bool parse_numbered(Draft *draft, uint64_t type, char *rest)
{
	uint64_t config;
	if (type > UINT32_MAX || !rest || !text_to_number(strsep(&rest, ":"), &config))
		return fail_invalid(draft->error,
				    "an event by number is TYPE:CONFIG, or rCODE in hex");
	draft_set_code(draft, (uint32_t)type, config);
	pmu_adopt_by_type(draft);
	TEXT_SET(draft->event->base, "%" PRIu64 ":0x%" PRIx64, type, config);
	return modifiers_apply(draft, rest);
}

static bool parse_tracepoint(Draft *draft, const char *system, char *rest)
{
	const char *name = strsep(&rest, ":");
	Match match = tracepoint_find(draft, system, name);
	if (match == MATCH_NONE)
		return fail_unknown(draft, system, name);
	return match == MATCH_FOUND && modifiers_apply(draft, rest);
}

bool named_parse(Draft *draft, char *text)
{
	char *rest = end_of_name(text);
	if (rest)
		*rest++ = '\0';
	uint64_t type;
	if (text_to_number(text, &type))
		return parse_numbered(draft, type, rest);

	/* A plain name is tried first only without unit masks: libpfm4 may know it with some. */
	bool has_masks = rest && rest[0] && !is_modifier_list(rest);
	Match match = has_masks ? cpu_model_find(draft, text, rest) : MATCH_NONE;
	if (match != MATCH_NONE)
		return match == MATCH_FOUND;
	/* The kernel has a system of tracepoints by the name of OProfile's TIMER. */
	if (has_masks && strcmp(text, "timer") == 0)
		return parse_tracepoint(draft, text, rest);
	if ((match = find_plain(draft, text)) != MATCH_NONE)
		return match == MATCH_FOUND && modifiers_apply(draft, rest);
	if (has_masks)
		return strstr(text, "::") ? fail_unknown(draft, text, NULL)
					  : parse_tracepoint(draft, text, rest);
	match = cpu_model_find(draft, text, rest);
	return match == MATCH_NONE ? fail_unknown(draft, text, NULL) : match == MATCH_FOUND;
}

static bool find_with_mask(Draft *draft, const char *name, const char *mask)
{
	uint64_t code = 0;
	bool is_number = !mask[0] || text_to_number(mask, &code);
	Match match = is_number && !code ? find_plain(draft, name) : MATCH_NONE;
	if (match == MATCH_NONE && is_number && generic_find(draft, name, code))
		match = MATCH_FOUND;
	char hexadecimal[24];
	TEXT_SET(hexadecimal, "0x%" PRIx64, code);
	if (match == MATCH_NONE)
		match = cpu_model_find(draft, name, !is_number ? mask : code ? hexadecimal : NULL);
	if (match != MATCH_NONE)
		return match == MATCH_FOUND;
	if (generic_find(draft, name, 0))
		return fail_invalid(draft->error, "%s has no unit mask '%s' on this CPU", name,
				    mask);
	return fail_unknown(draft, name, NULL);
}

static bool take_switch(char **rest, bool *on)
{
	const char *field = *rest ? text_trimmed(strsep(rest, ":")) : "";
	*on = strcmp(field, "0") != 0;
	return !*on || !field[0] || strcmp(field, "1") == 0;
}

static bool parse_counted(Draft *draft, const char *name, uint64_t count, char *rest)
{
	TallyEvent *event = draft->event;
	char tail[EVENT_TEXT_SIZE];
	TEXT_SET(tail, "%s%s", rest ? ":" : "", rest ? rest : "");
	const char *mask = rest ? text_trimmed(strsep(&rest, ":")) : "";
	bool kernel, user;
	if (count == 0 || count > INT64_MAX)
		return fail_invalid(draft->error, "the count must be above 0");
	if (!take_switch(&rest, &kernel) || !take_switch(&rest, &user) || rest)
		return fail_invalid(draft->error,
				    "the form is NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], "
				    "with 0 or 1 for the last two");
	if (!kernel && !user)
		return fail_invalid(draft->error, "it counts neither kernel nor user code");
	if (!find_with_mask(draft, name, mask) || !modifiers_apply(draft, !kernel ? "u"
									  : !user ? "k"
										  : ""))
		return false;
	event->attr.sample_period = count;
	if (strncasecmp(event->base, name, strlen(name)) == 0)
		TEXT_SET(event->name, "%.*s:%" PRIu64 "%s", (int)strlen(name), event->base, count,
			 tail);
	return true;
}

Match named_parse_oprofile(Draft *draft, char *text)
{
	char *colon = end_of_name(text);
	if (!colon || isdigit((unsigned char)text[0]))
		return MATCH_NONE;
	char fields[EVENT_TEXT_SIZE], *rest = fields;
	TEXT_SET(fields, "%s", colon + 1);
	uint64_t count;
	if (!text_to_number(text_trimmed(strsep(&rest, ":")), &count))
		return MATCH_NONE;
	*colon = '\0';
	return match_if(parse_counted(draft, text_trimmed(text), count, rest));
}
