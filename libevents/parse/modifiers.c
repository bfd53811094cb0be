#include "libevents/parse/modifiers.h"

#include <string.h>

static const char known[] = "ukhpGHID";

bool is_modifier_list(const char *text)
{
	return text[0] && !text[strspn(text, known)];
}

bool modifiers_apply(Draft *draft, const char *letters)
{
	if (!letters || !letters[0])
		return true;
	if (!is_modifier_list(letters))
		return fail_invalid(draft->error, "'%s' is not made of the modifiers %s", letters,
				    known);
	TallyEvent *event = draft->event;
	struct perf_event_attr *attr = &event->attr;
	event->name[0] = '\0';
	if (strpbrk(letters, "ukh") && !event->info.levels_given) {
		event->info.levels_given = true;
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	}
	if (strpbrk(letters, "GH") && !attr->exclude_guest && !attr->exclude_host)
		attr->exclude_guest = attr->exclude_host = 1;
	for (const char *letter = letters; *letter; letter++) {
		if (*letter == 'p' && attr->precise_ip == 3)
			return fail_invalid(draft->error, "the highest precision is ppp");
		attr->precise_ip += *letter == 'p';
		attr->exclude_user &= *letter != 'u';
		attr->exclude_kernel &= *letter != 'k';
		attr->exclude_hv &= *letter != 'h';
		attr->exclude_guest &= *letter != 'G';
		attr->exclude_host &= *letter != 'H';
		attr->exclude_idle |= *letter == 'I';
		attr->pinned |= *letter == 'D';
	}
	return true;
}

void modifiers_format(const TallyEvent *event, char letters[MODIFIERS_SIZE])
{
	const struct perf_event_attr *attr = &event->attr;
	bool levels = event->info.levels_given;
	const struct {
		char letter;
		unsigned times;
	} present[] = {
		{ 'u', levels && !attr->exclude_user },
		{ 'k', levels && !attr->exclude_kernel },
		{ 'h', levels && !attr->exclude_hv },
		{ 'p', attr->precise_ip },
		{ 'G', attr->exclude_host },
		{ 'H', attr->exclude_guest },
		{ 'I', attr->exclude_idle },
		{ 'D', attr->pinned },
	};
	for (size_t i = 0; i < COUNT_OF(present); i++)
		for (unsigned n = 0; n < present[i].times; n++)
			*letters++ = present[i].letter;
	*letters = '\0';
}
