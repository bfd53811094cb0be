#include "tools/control/daemon/status_view.h"

#include "libsample/units/times.h"
#include "tools/cli/amount.h"
#include "tools/cli/json.h"
#include "tools/cli/printable.h"
#include "tools/control/compact/reach_view.h"

#include <errno.h>
#include <unistd.h>

static uint64_t samples_lost(const Status *status)
{
	uint64_t lost = 0;
	for (LossReason reason = 0; reason < LOSS_REASON_COUNT; reason++)
		lost += loss_reason_counts_samples(reason) ? status->totals.lost[reason] : 0;
	return lost;
}

static void G_GNUC_PRINTF(3, 4) print_line(FILE *out, const char *label, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *value = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *printable = text_as_printable(g_strdelimit(value, "\n", ' '));
	fprintf(out, "%-11s%s\n", label, printable);
}

static char *describe_size(uint64_t bytes)
{
	return g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
}

static char *describe_time(uint64_t ns)
{
	const double day = 86400.0 * NS_PER_SECOND;
	return ns >= 2 * day ? g_strdup_printf("%.4g days", ns / day)
			     : g_strdup(amount_time(ns).text);
}

static void print_losses(const Status *status, FILE *out)
{
	g_autoptr(GString) reasons = g_string_new(NULL);
	for (LossReason reason = 0; reason < LOSS_REASON_COUNT; reason++)
		if (status->totals.lost[reason] && loss_reason_counts_samples(reason))
			g_string_append_printf(reasons, "%s %s %s", reasons->len ? "," : ":",
					       loss_reason_name(reason),
					       amount_count(status->totals.lost[reason]).text);
	print_line(out, "Lost", "%s%s", amount_count(samples_lost(status)).text, reasons->str);
	if (status->totals.lost[LOSS_THROTTLE])
		print_line(out, "Throttled", "%s times, by the kernel",
			   amount_count(status->totals.lost[LOSS_THROTTLE]).text);
	if (status->totals.lost[LOSS_SIDE_BAND])
		print_line(out, "Missed",
			   "%s records of processes and mappings, so /proc was read again",
			   amount_count(status->totals.lost[LOSS_SIDE_BAND]).text);
}

static bool keeps_waits(const Status *status)
{
	return g_strcmp0(status->waits, "on") == 0;
}

static void print_sampling(const Status *status, FILE *out)
{
	g_autofree char *events = status->events ? g_strjoinv(", ", status->events) : g_strdup("");
	g_autofree char *rate =
		status->frequency
			? g_strdup_printf("at %s Hz", amount_count(status->frequency).text)
			: g_strdup_printf("every %s", amount_count(status->period).text);
	g_autofree char *memory = describe_size(status->memory);
	print_line(out, "Events", "%s %s; unwinder %s", events, rate,
		   status->unwinder ?: "unknown");
	if (keeps_waits(status))
		print_line(out, "Waits", "kept; see tally report -e off-cpu");
	else if (status->waits)
		print_line(out, "Waits", "not kept: %s", status->waits);
	if (status->no_deaths)
		print_line(out, "Log", "without crashes and kills: %s", status->no_deaths);
	print_line(out, "Scope", "%s", status->scope ?: "unknown");
	print_line(out, "Samples", "%s, of which %s with truncated stacks",
		   amount_count(status->totals.samples).text,
		   amount_count(status->totals.truncated).text);
	print_losses(status, out);
	g_autofree char *in_bpf = status->bpf_time
					  ? g_strdup_printf(" and about %s in BPF",
							    amount_time(status->bpf_time).text)
					  : g_strdup("");
	print_line(out, "Own cost", "%s of CPU%s (%.3f%% of one), %s of memory",
		   amount_time(status->cpu_time).text, in_bpf,
		   percent_of(status->cpu_time + status->bpf_time, status->uptime), memory);
}

bool status_reads_store(const StatusView *view)
{
	return !view->daemon || !view->daemon->writer_delay;
}

static void print_store(const StatusView *view, FILE *out)
{
	g_autofree char *used = describe_size(view->reach.size);
	bool is_missing = !view->daemon && access(view->directory, F_OK) != 0 && errno == ENOENT;
	print_line(out, "Directory", "%s%s", view->directory,
		   is_missing ? ", which does not exist" : "");
	if (is_missing || !status_reads_store(view))
		return;
	if (view->daemon) {
		g_autofree char *limit = describe_size(view->daemon->max_size);
		g_autofree char *age = describe_time(view->daemon->max_age);
		print_line(out, "Disk", "%s of at most %s, kept for %s", used, limit, age);
	} else {
		print_line(out, "Disk", "%s", used);
	}
	g_autofree char *start = time_format(view->reach.span.start);
	g_autofree char *end = time_format(view->reach.span.end);
	if (view->reach.span.end)
		print_line(out, "Holds", "%s to %s", start, end);
	else
		print_line(out, "Holds", "nothing");
	const Reach *reach = &view->reach;
	/* One level with nothing projected says no more than the line above. */
	if (reach->level_count > 1 || reach->levels[0].level || reach->levels[0].projected)
		reach_print(reach, "           ", out);
}

static void print_troubles(const Status *status, FILE *out)
{
	for (const Gap *gap = status->gaps.gaps; gap < status->gaps.gaps + status->gaps.count;
	     gap++) {
		g_autofree char *start = time_format(gap->range.start);
		g_autofree char *length =
			describe_time((uint64_t)(gap->range.end - gap->range.start));
		g_autofree char *cause = gap_describe_cause(gap);
		print_line(out, "Gap", "%s from %s: %s", length, start, cause);
	}
	for (char **text = status->repairs; text && *text; text++)
		print_line(out, "Repaired", "%s", *text);
	for (char **text = status->problems; text && *text; text++)
		print_line(out, "Problem", "%s", *text);
	if (status->writer_delay)
		print_line(
			out, "Problem",
			"writing has been stuck for %s, and the counts above are from before that",
			amount_time(status->writer_delay).text);
	if (status->write_failure)
		print_line(out, "Problem", "%s", status->write_failure);
	if (status->reload_failure)
		print_line(out, "Problem", "the old settings are kept: %s", status->reload_failure);
}

void status_print_text(const StatusView *view, FILE *out)
{
	const Status *status = view->daemon;
	if (!status) {
		print_line(out, "Daemon", "not running");
		print_store(view, out);
		return;
	}
	g_autofree char *uptime = describe_time(status->uptime);
	print_line(out, "Daemon", "running for %s, pid %d", uptime, view->pid);
	print_sampling(status, out);
	print_store(view, out);
	print_troubles(status, out);
	for (char **note = status->notes; note && *note; note++)
		print_line(out, "Note", "%s", *note);
}

static void set_texts(json_object *document, const char *key, char **texts)
{
	json_object *array = json_set_array(document, key);
	for (; texts && *texts; texts++)
		json_object_array_add(array, json_text(*texts));
}

static void set_time(json_object *document, const char *key, int64_t time)
{
	g_autofree char *text = time ? time_format_iso(time) : NULL;
	json_set_text(document, key, text);
}

static void set_gaps(json_object *document, const GapList *list)
{
	json_object *array = json_set_array(document, "gaps");
	for (const Gap *gap = list->gaps; gap < list->gaps + list->count; gap++) {
		json_object *row = json_object_new_object();
		set_time(row, "start", gap->range.start);
		set_time(row, "end", gap->range.end);
		json_set_text(row, "reason", gap_reason_name(gap->reason));
		json_set_text(row, "subject", gap->subject);
		json_object_array_add(array, row);
	}
}

static void set_daemon(json_object *document, const Status *status, pid_t pid)
{
	json_set_count(document, "pid", pid);
	json_set_count(document, "uptime", status->uptime);
	set_texts(document, "events", status->events);
	json_set_known_count(document, "frequency", status->frequency);
	json_set_known_count(document, "count", status->period);
	json_set_text(document, "unwinder", status->unwinder);
	json_set_text(document, "scope", status->scope);
	json_set_count(document, "samples", status->totals.samples);
	json_set_count(document, "truncated", status->totals.truncated);
	json_set_count(document, "lost", samples_lost(status));
	json_object *losses = json_object_new_object();
	for (LossReason reason = 0; reason < LOSS_REASON_COUNT; reason++)
		json_set_count(losses, loss_reason_name(reason), status->totals.lost[reason]);
	json_set(document, "losses", losses);
	json_set_count(document, "cpu_time", status->cpu_time);
	json_set_count(document, "bpf_time", status->bpf_time);
	json_set_count(document, "memory", status->memory);
	json_set_count(document, "max_size", status->max_size);
	json_set_count(document, "max_age", status->max_age);
	json_set_text(document, "write_error", status->write_failure);
	json_set_text(document, "reload_error", status->reload_failure);
	json_set(document, "waits", json_object_new_boolean(keeps_waits(status)));
	json_set(document, "crashes", json_object_new_boolean(!status->no_deaths));
	set_texts(document, "notes", status->notes);
	set_texts(document, "problems", status->problems);
	set_texts(document, "repairs", status->repairs);
	json_set_count(document, "stuck_for", status->writer_delay);
	set_gaps(document, &status->gaps);
}

void status_print_json(const StatusView *view, FILE *out)
{
	g_autoptr(json_object) document = json_document_new();
	json_set(document, "running", json_object_new_boolean(view->daemon != NULL));
	json_set_text(document, "directory", view->directory);
	json_set(document, "disk_used",
		 status_reads_store(view) ? json_object_new_uint64(view->reach.size) : NULL);
	set_time(document, "start", view->reach.span.start);
	set_time(document, "end", view->reach.span.end);
	json_set(document, "levels", reach_to_json(&view->reach));
	if (view->daemon)
		set_daemon(document, view->daemon, view->pid);
	json_document_print(document, out);
}
