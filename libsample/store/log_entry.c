#include "libsample/store/log_entry.h"

const char *log_kind_name(LogKind kind)
{
	static const char *const names[] = { "crash", "killed",	   "oom",
					     "forks", "throttled", "deploy" };
	return names[kind];
}

bool log_kind_is_death(LogKind kind)
{
	return kind <= LOG_OOM;
}

static Party party_copy(Party party)
{
	return (Party){ party.pid, g_strdup(party.comm), g_strdup(party.cgroup),
			g_strdup(party.host_name) };
}

static void party_clear(Party *party)
{
	g_free((char *)party->comm);
	g_free((char *)party->cgroup);
	g_free((char *)party->host_name);
}

LogEntry log_entry_copy(const LogEntry *entry)
{
	LogEntry copy = *entry;
	copy.subject = party_copy(entry->subject);
	copy.other = party_copy(entry->other);
	return copy;
}

void log_entry_clear(LogEntry *entry)
{
	party_clear(&entry->subject);
	party_clear(&entry->other);
}
