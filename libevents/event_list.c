#include "libevents/internal/sized.h"
#include "libevents/parse/modifiers.h"
#include "libevents/parse/parse.h"
#include "libevents/parse/pmu.h"

enum {
	MOST_EVENTS = 1024
};

struct TallyEventList {
	size_t count;
	TallyEvent *events[MOST_EVENTS];
	size_t leaders[MOST_EVENTS];
};

/* The text of one event, or of the events of a group with the modifiers after its brace. */
typedef struct {
	const char *start, *end;
	char modifiers[EVENT_WORD_SIZE];
} Group;

TallyEventList *tally_event_list_new(void)
{
	return calloc(1, sizeof(TallyEventList));
}

static void truncate_to(TallyEventList *list, size_t count)
{
	while (list->count > count)
		tally_event_free(list->events[--list->count]);
}

void tally_event_list_free(TallyEventList *list)
{
	if (list)
		truncate_to(list, 0);
	free(list);
}

static const char *after_space(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* The first comma or brace that is not among an event's terms, or the end of the text. */
static const char *end_of_event(const char *text)
{
	bool own_slashes = event_text_has_own_slashes(after_space(text));
	for (bool in_terms = false; *text && (in_terms || !strchr(",{}", *text)); text++)
		if (*text == '/')
			in_terms = !in_terms && (!own_slashes || event_text_starts_rate(text));
	return text;
}

/* Leaves `text` at the comma after the group, or at the end. */
static bool take_group(const char **text, Group *group, TallyError *error)
{
	const char *start = after_space(*text);
	bool braced = *start == '{';
	*group = (Group){ .start = start + braced, .end = end_of_event(start + braced) };
	while (braced && *group->end == ',')
		group->end = end_of_event(group->end + 1);
	if (braced ? *group->end != '}' : *group->end && *group->end != ',')
		return fail_invalid(error,
				    "'%.200s': braces come in pairs, around whole events, and "
				    "do not nest",
				    start);
	*text = group->end;
	if (!braced)
		return true;
	const char *modifiers = after_space(group->end + 1);
	modifiers += *modifiers == ':';
	int length = (int)strcspn(modifiers, ",");
	TEXT_SET(group->modifiers, "%.*s", length, modifiers);
	text_trimmed(group->modifiers);
	*text = modifiers + length;
	return true;
}

static bool is_for_any_core(const TallyEvent *event)
{
	return (event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE) &&
	       event->attr.config >> 32 == 0 && !strpbrk(event->base, "/:");
}

/* `kind` is the kind of core that generic hardware events are for, or NULL for the only one. */
static bool append_group(TallyEventList *list, const Group *group, const Pmu *kind, Draft *draft)
{
	size_t leader = list->count;
	for (const char *start = group->start, *end; start <= group->end; start = end + 1) {
		end = end_of_event(start);
		if (list->count == MOST_EVENTS)
			return fail_invalid(draft->error, "a list holds at most %d events",
					    MOST_EVENTS);
		if (!draft_parse(draft, start, end - start))
			return false;
		list->leaders[list->count] = leader;
		list->events[list->count++] = draft->event;
		if (!modifiers_apply(draft, group->modifiers))
			return false;
		/* The kernel pins a group by its leader, and refuses the flag on the others. */
		if (list->count - 1 > leader && strchr(group->modifiers, 'D'))
			draft->event->attr.pinned = 0;
		if (kind && is_for_any_core(draft->event))
			pmu_bind_generic(kind, draft);
		draft_finish(draft);
	}
	return true;
}

static bool append_for_each_core(TallyEventList *list, const Group *group, Draft *draft)
{
	size_t first = list->count;
	if (!append_group(list, group, NULL, draft))
		return false;
	bool generic = false;
	for (size_t i = first; i < list->count; i++)
		generic |= is_for_any_core(list->events[i]);
	Pmu kinds[MOST_CORE_KINDS];
	size_t kind_count = generic ? pmu_core_kinds(&draft->options, kinds) : 0;
	if (kind_count)
		truncate_to(list, first);
	for (size_t i = 0; i < kind_count; i++)
		if (!append_group(list, group, &kinds[i], draft))
			return false;
	return true;
}

bool tally_event_list_parse(TallyEventList *list, const char *text,
			    const TallyParseOptions *options, TallyError *error)
{
	Draft draft = { .error = error };
	if (!sized_read(&draft.options, sizeof draft.options, options, error))
		return false;
	size_t before = list->count;
	do {
		Group group;
		if (!take_group(&text, &group, error) ||
		    !append_for_each_core(list, &group, &draft)) {
			truncate_to(list, before);
			return false;
		}
		text = after_space(text + (*text == ','));
	} while (*text);
	return true;
}

size_t tally_event_list_count(const TallyEventList *list)
{
	return list->count;
}

const TallyEvent *tally_event_list_get(const TallyEventList *list, size_t index)
{
	return index < list->count ? list->events[index] : NULL;
}

size_t tally_event_list_leader(const TallyEventList *list, size_t index)
{
	return index < list->count ? list->leaders[index] : index;
}
