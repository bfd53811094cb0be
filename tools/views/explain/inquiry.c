#include "tools/views/explain/inquiry.h"

#include "libsample/units/times.h"
#include "tools/cli/printable.h"
#include "tools/profile/waiting.h"

Profile *inquiry_ask(const Inquiry *inquiry, Scope scope, Detail detail, GError **error)
{
	Query query = inquiry->query;
	char *events[] = { (char *)scope.event, NULL },
	     *services[] = { (char *)scope.service, NULL };
	query.selection.events = scope.event ? events : NULL;
	query.selection.services = scope.service ? services : query.selection.services;
	/* The daemon's threads wait for work, and readers for the daemon. */
	static const char *const ours[] = { "tallyd", "tally-*", NULL };
	if (!g_strcmp0(scope.event, OFF_CPU_EVENT))
		query.selection.excluded_processes = (char **)ours;
	query.selection.since = scope.range.start;
	query.selection.until = scope.range.end;
	detail.rules = query.detail.rules;
	detail.flags |= DETAIL_FOR_PEOPLE | DETAIL_SERVICE;
	query.detail = detail;
	return query_store_ask(inquiry->store, &query, inquiry->watcher, error);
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

GString *inquiry_command(const Inquiry *inquiry, const char *name, Scope scope)
{
	GString *command = g_string_new(NULL);
	g_string_printf(command, "tally %s%s", name, inquiry->place);
	command_append_flag(command, "-e", scope.event);
	command_append_flag(command, "--service", scope.service);
	command_append_range(command, "", scope.range);
	return command;
}
