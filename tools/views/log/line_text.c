#include "tools/views/log/line_text.h"

#include "tools/cli/amount.h"

#include <inttypes.h>

enum {
	BUILD_ID_SHOWN = 6
};

char *deploy_builds_text(const Deploy *deploy)
{
	return g_strdup_printf("build %.*s replaced %.*s", BUILD_ID_SHOWN, deploy->new_build,
			       BUILD_ID_SHOWN, deploy->old_build);
}

static void append_process(GString *text, const Party *party)
{
	g_string_append(text, party->comm ?: "a process");
	if (party->pid)
		g_string_append_printf(text, " (pid %u)", party->pid);
}

/* x86-64 and arm64 number signals alike, so one table serves any recording. */
static void append_signal(GString *text, uint32_t signal)
{
	static const char *const names[] = { NULL,   "HUP",  "INT",    "QUIT", "ILL",	 "TRAP",
					     "ABRT", "BUS",  "FPE",    "KILL", "USR1",	 "SEGV",
					     "USR2", "PIPE", "ALRM",   "TERM", "STKFLT", "CHLD",
					     "CONT", "STOP", "TSTP",   "TTIN", "TTOU",	 "URG",
					     "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH",	 "IO",
					     "PWR",  "SYS" };
	if (signal && signal < G_N_ELEMENTS(names))
		g_string_append_printf(text, " SIG%s", names[signal]);
	else if (signal)
		g_string_append_printf(text, " signal %u", signal);
	else
		g_string_append(text, " a signal");
}

static void append_sender(GString *text, const LogLine *line)
{
	const LogEntry *entry = &line->entry;
	if (entry->origin == ORIGIN_OTHER) {
		g_string_append(text, " from ");
		append_process(text, &entry->other);
		if (line->other_service && g_strcmp0(line->other_service, line->service) &&
		    !g_str_equal(line->other_service, "/"))
			g_string_append_printf(text, " of %s", line->other_service);
	} else if (entry->origin == ORIGIN_FAULT) {
		g_string_append_printf(text, " at address 0x%" PRIx64, entry->amount);
	} else if (entry->kind == LOG_KILLED && entry->origin != ORIGIN_UNKNOWN) {
		g_string_append(text, entry->origin == ORIGIN_KERNEL ? " from the kernel"
								     : " from itself");
	}
}

static Amount length_of(const LogEntry *entry)
{
	return amount_time((double)(entry->when.end - entry->when.start));
}

static void append_death(GString *text, const LogLine *line)
{
	const LogEntry *entry = &line->entry;
	append_process(text, &entry->subject);
	if (entry->kind == LOG_OOM) {
		g_string_append(text, " was killed for want of memory");
		if (entry->amount)
			g_string_append_printf(text, ", with up to %s resident",
					       amount_bytes((double)entry->amount).text);
	} else {
		g_string_append(text,
				entry->kind == LOG_CRASH ? " crashed with" : " was killed by");
		append_signal(text, entry->signal);
		append_sender(text, line);
	}
	if (line->stack && line->stack->symbol)
		g_string_append_printf(text, " in %s", line->stack->symbol);
	if (entry->count > 1)
		g_string_append_printf(text, ", %s times in %s", amount_count(entry->count).text,
				       length_of(entry).text);
}

static void append_forks(GString *text, const LogEntry *entry)
{
	g_string_append_printf(text, "%s processes were started in %s",
			       amount_count(entry->count).text, length_of(entry).text);
	if (!entry->subject.comm)
		return;
	if (entry->other.comm)
		g_string_append_printf(text, ", such as %s by ", entry->other.comm);
	else
		g_string_append(text, ", as by ");
	append_process(text, &entry->subject);
}

char *log_line_text(const LogLine *line)
{
	const LogEntry *entry = &line->entry;
	GString *text = g_string_new(NULL);
	if (line->deploy) {
		g_autofree char *builds = deploy_builds_text(line->deploy);
		g_string_printf(text, "%s: %s", line->deploy->program, builds);
	} else if (entry->kind == LOG_FORKS) {
		append_forks(text, entry);
	} else if (entry->kind == LOG_THROTTLED) {
		g_string_printf(text, "its CPU quota held it back for %s in %s",
				amount_time((double)entry->amount).text, length_of(entry).text);
	} else {
		append_death(text, line);
	}
	return g_string_free(text, FALSE);
}
