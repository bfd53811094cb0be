#include "tools/views/explain/wording.h"

#include "tools/cli/amount.h"
#include "tools/views/explain/signs.h"
#include "tools/views/explain/window.h"
#include "tools/views/log/line_text.h"

#include <math.h>

/* A usual rate below this share of the present one is called none. */
#define NEXT_TO_NONE 0.01
/* What counts as slower after a deploy: a factor, and a share of the service's CPU time. */
#define SLOWER 1.3
#define NOTABLE_SHARE 0.05
#define LONGEST_COMPARISON (600 * NS_PER_SECOND)

/* The service, and the program too where its name does not tell. */
static GString *start_sentence(const char *service, const char *program)
{
	GString *text = g_string_new(service ?: program ?: "the host");
	if (service && program && !strstr(service, program))
		g_string_append_printf(text, " (%s)", program);
	return g_string_append(text, ": ");
}

static double in_cpus(double rate)
{
	return rate / NS_PER_SECOND;
}

static void append_cpu_use(GString *text, FunctionChange change)
{
	g_string_append_printf(text, "%.2f CPUs (usually ", in_cpus(change.rate));
	if (change.usual < NEXT_TO_NONE * change.rate)
		g_string_append(text, "none)");
	else if (in_cpus(change.usual) < 0.01)
		g_string_append(text, "under 0.01)");
	else
		g_string_append_printf(text, "%.2f)", in_cpus(change.usual));
}

static const char *wait_phrase(WaitReason wait)
{
	switch (wait) {
	case WAIT_RUN_QUEUE:
		return " for a CPU";
	case WAIT_THROTTLED:
		return " for the cgroup's CPU quota";
	case WAIT_DISK:
		return " for the disk";
	default:
		return "";
	}
}

static void append_waiting(GString *text, FunctionChange change, Participants who, WaitReason wait)
{
	g_string_append_printf(
		text, "%s thread%s waited %s%s%s%s (usually %s)",
		amount_count(who.thread_count).text, who.thread_count == 1 ? "" : "s",
		amount_time(change.total).text, wait_phrase(wait), change.function ? " in " : "",
		change.function ?: "",
		change.usual < NEXT_TO_NONE * change.rate
			? "none"
			: amount_time(change.total * change.usual / change.rate).text);
}

static void append_waker(GString *text, Participants who, WaitReason wait)
{
	if (!who.waker)
		return;
	g_string_append(text, wait == WAIT_RUN_QUEUE ? ", behind " : ", released by ");
	g_string_append(text, who.waker);
	if (who.waker_pid != UNKNOWN_ID)
		g_string_append_printf(text, " (pid %u)", who.waker_pid);
	if (who.waker_symbol)
		g_string_append_printf(text, " in %s", who.waker_symbol);
}

static char *evidence_of_rise(const Inquiry *inquiry, const Rise *rise, const char *function)
{
	if (rise->source == RISE_OF_SIGNS && !function) {
		SampleChoice both = { NULL,
				      rise->service,
				      { rise->baseline.start, rise->when.end } };
		GString *command = inquiry_command(inquiry, "timeline", both);
		return g_string_free(
			g_string_append(command, rise->wait ? " --show io" : " --show rss"), FALSE);
	}
	GString *command =
		inquiry_command(inquiry, "report",
				(SampleChoice){ rise->resource->event, rise->service, rise->when });
	g_autofree char *kind = g_strdup(wait_reason_name(rise->wait));
	command_append_flag(command, "--wait", kind ? g_strdelimit(kind, " ", '-') : NULL);
	command_append_flag(command, rise->resource == &cpu_resource ? "--callees" : "--callers",
			    function);
	return g_string_free(command, FALSE);
}

static GString *describe_rise(const Rise *rise, FunctionChange change, Participants who,
			      const char *disk_use)
{
	GString *text = start_sentence(rise->service, who.program);
	/* The baseline's window has idle waits too, so a service's usual wait is the rise's. */
	if (rise->wait && rise->source != RISE_OF_SIGNS && !change.function)
		change.usual = rise->usual * rise->resource->unit;
	if (rise->wait && rise->source == RISE_OF_SIGNS && !change.function) {
		g_string_append_printf(text, "%s, far more than usual",
				       disk_use ?: "it used disks");
	} else if (rise->wait) {
		append_waiting(text, change, who, rise->wait);
		append_waker(text, who, rise->wait);
		if (disk_use)
			g_string_append_printf(text, ", while %s", disk_use);
	} else if (rise->resource == &memory_resource) {
		g_string_append_printf(text, "resident memory grew by %s",
				       amount_bytes(rise->excess * memory_resource.unit).text);
		if (change.function)
			g_string_append_printf(text, ", first touched in %s", change.function);
	} else {
		g_string_append_printf(text, "%s took ", change.function ?: "it");
		append_cpu_use(text, change);
	}
	return text;
}

/*
 * An idle thread looks as if it waited for something when its stack is lost, or at its exit. A wait
 * that has lost its kernel frames too is of the kind "other".
 */
static bool may_be_idleness(const Rise *rise, FunctionChange change)
{
	if (rise->wait == WAIT_OTHER && !change.function)
		return true;
	bool may_be_idle = rise->wait && rise->wait != WAIT_DISK && rise->wait != WAIT_RUN_QUEUE &&
			   rise->wait != WAIT_THROTTLED;
	return may_be_idle && !change.function && change.rate <= change.usual;
}

static bool fill_finding(const Inquiry *inquiry, const Rise *rise, FunctionChange change,
			 Participants who, Finding *finding, GError **error)
{
	g_autofree char *disk_use = NULL;
	if (rise->wait == WAIT_DISK && !signs_describe_disk_use(inquiry, rise, &disk_use, error))
		return false;
	g_autoptr(GString) text = describe_rise(rise, change, who, disk_use);
	*finding =
		(Finding){ .kind = rise->resource->kind,
			   .when = rise->when,
			   .goes_on = rise->goes_on,
			   .service = g_strdup(rise->service),
			   .symbol = g_strdup(change.function),
			   .sentence = g_strdup(text->str),
			   .command = evidence_of_rise(inquiry, rise, change.function),
			   .importance = may_be_idleness(rise, change) ? 0 : rise_importance(rise),
			   .rate = change.rate,
			   .is_of_own_code = change.function && change.is_own,
			   .is_of_victim = rise->wait == WAIT_RUN_QUEUE ||
					   (rise->wait == WAIT_SOCKET_OR_PIPE &&
					    (!who.waker || who.waker_is_other_program)) };
	return true;
}

bool finding_of_rise(const Inquiry *inquiry, const Rise *rise, Finding *finding, GError **error)
{
	/*
	 * The baseline keeps idle waits, so that a helper that idle threads always waited in is not
	 * blamed for a new wait.
	 */
	Inquiry with_idle = *inquiry;
	with_idle.query.selection.idle = true;
	SampleChoice now = { rise->resource->event, rise->service, rise->when };
	SampleChoice then = { rise->resource->event, rise->service, rise->baseline };
	g_autoptr(GError) failure = NULL;
	g_autoptr(Window) during = window_read(inquiry, now, rise->wait, &failure);
	g_autoptr(Window) before = during && !rise->is_steady
					   ? window_read(&with_idle, then, rise->wait, &failure)
					   : NULL;
	if (rise->source == RISE_OF_SIGNS &&
	    g_error_matches(failure, QUERY_ERROR, QUERY_ERROR_EVENT))
		return fill_finding(inquiry, rise, (FunctionChange){ 0 }, (Participants){ 0 },
				    finding, error);
	if (failure) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	FunctionChange change =
		rise->is_steady ? window_find_bulk(during) : window_find_rise(during, before);
	/* The rise was not found in the page faults, so what rose most there may be chance. */
	if (rise->source == RISE_OF_SIGNS && !rise->wait && !change.is_certain)
		change.function = NULL;
	/* A function that touched far more than stayed is as likely to be churn as the leak. */
	if (rise->is_steady && change.total > 2 * rise->excess * memory_resource.unit)
		change.function = NULL;
	return fill_finding(inquiry, rise, change, window_participants(during, change.function),
			    finding, error);
}

static bool is_slower(FunctionChange change, FunctionChange all)
{
	return change.is_certain && change.rate >= SLOWER * change.usual &&
	       change.rate - change.usual >= NOTABLE_SHARE * all.rate;
}

static char *describe_deploy(const Deploy *deploy, const FunctionChange *slower)
{
	GString *text = start_sentence(deploy->service, deploy->program);
	const char *function = slower ? slower->function ?: "it" : NULL;
	if (slower && slower->usual < NEXT_TO_NONE * slower->rate) {
		g_string_append_printf(text, "%s takes ", function);
		append_cpu_use(text, *slower);
		g_string_append(text, " since ");
	} else if (slower) {
		g_string_append_printf(text, "%s takes %.1fx the CPU since ", function,
				       slower->rate / slower->usual);
	}
	g_autofree char *builds = deploy_builds_text(deploy);
	g_string_append_printf(text, "%s%s", builds,
			       slower ? "" : ", and takes no more CPU as far as can be told");
	return g_string_free(text, FALSE);
}

bool finding_of_deploy(const Inquiry *inquiry, const Deploy *deploy, Finding *finding,
		       GError **error)
{
	SampleChoice old = { NULL, deploy->service, deploy->before };
	SampleChoice new = { NULL, deploy->service, deploy->after };
	old.range.start = MAX(old.range.start, old.range.end - LONGEST_COMPARISON);
	new.range.end = MIN(new.range.end, new.range.start + LONGEST_COMPARISON);
	g_autoptr(Window) before = window_read(inquiry, old, WAIT_NONE, error);
	g_autoptr(Window) after = before ? window_read(inquiry, new, WAIT_NONE, error) : NULL;
	if (!after)
		return false;
	FunctionChange change = window_find_rise(after, before);
	bool slower = is_slower(change, window_total_change(after, before));
	GString *command = inquiry_command(inquiry, "diff", new);
	command_append_range(command, "before-", old.range);
	g_string_append(command, " --inclusive");
	double seconds = (double)(deploy->after.end - deploy->after.start) / NS_PER_SECOND;
	*finding = (Finding){
		.kind = "deploy",
		.when = deploy->after,
		.goes_on = true,
		.service = g_strdup(deploy->service),
		.symbol = slower ? g_strdup(change.function) : NULL,
		.sentence = describe_deploy(deploy, slower ? &change : NULL),
		.command = g_string_free(command, FALSE),
		.importance = slower ? in_cpus(change.rate - change.usual) * seconds : 0,
		.rate = change.rate,
	};
	return true;
}
