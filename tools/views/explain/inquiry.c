#include "tools/views/explain/inquiry.h"

#include "libsample/units/times.h"
#include "tools/cli/printable.h"
#include "tools/profile/waiting.h"

Profile *inquiry_ask(const Inquiry *inquiry, SampleChoice choice, Detail detail, GError **error)
{
	Query query = inquiry->query;
	char *events[] = { (char *)choice.event, NULL },
	     *services[] = { (char *)choice.service, NULL };
	query.selection.events = choice.event ? events : NULL;
	query.selection.services = choice.service ? services : query.selection.services;
	/* The daemon's threads wait for work, and readers for the daemon. */
	static const char *const ours[] = { "tallyd", "tally-*", NULL };
	if (!g_strcmp0(choice.event, OFF_CPU_EVENT))
		query.selection.excluded_processes = (char **)ours;
	query.selection.since = choice.range.start;
	query.selection.until = choice.range.end;
	detail.rules = query.detail.rules;
	detail.flags |= DETAIL_FOR_PEOPLE | DETAIL_SERVICE;
	query.detail = detail;
	return query_store_ask(inquiry->store, &query, inquiry->on_progress, error);
}

void command_append_flag(GString *command, const char *flag, const char *value)
{
	if (!value)
		return;
	g_autofree char *word = text_as_shell_word(value);
	g_string_append_printf(command, " %s %s", flag, word);
}

void command_append_range(GString *command, const char *prefix, TimeRange range)
{
	g_autofree char *since = g_strdup_printf("--%ssince", prefix);
	g_autofree char *until = g_strdup_printf("--%suntil", prefix);
	g_autofree char *start = time_format(range.start);
	g_autofree char *end = time_format(range.end + NS_PER_SECOND - 1);
	command_append_flag(command, since, start);
	command_append_flag(command, until, end);
}

GString *inquiry_command(const Inquiry *inquiry, const char *name, SampleChoice choice)
{
	GString *command = g_string_new(NULL);
	g_string_printf(command, "tally %s%s", name, inquiry->place);
	command_append_flag(command, "-e", choice.event);
	command_append_flag(command, "--service", choice.service);
	command_append_range(command, "", choice.range);
	return command;
}
