#include "tools/control/counting/stat_output.h"

#include "tools/cli/row_writer.h"
#include "tools/control/counting/derived_figure.h"
#include "tools/control/counting/stat_text.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

struct StatOutput {
	const StatOptions *options;
	FILE *file;
	bool has_printed;
	RowWriter *rows;
};

static bool fail_writing(const StatOptions *options, GError **error)
{
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot write %s: %s",
		    options->output ? options->output : "the output", g_strerror(errno));
	return false;
}

static bool goes_to_file(const StatOptions *options)
{
	return options->output && strcmp(options->output, "-") != 0;
}

StatOutput *stat_output_open(const StatOptions *options, GError **error)
{
	FILE *file = goes_to_file(options) ? fopen(options->output, "ae") : stdout;
	if (!file) {
		fail_writing(options, error);
		return NULL;
	}
	StatOutput *output = g_new0(StatOutput, 1);
	output->options = options;
	output->file = file;
	return output;
}

void stat_output_free(StatOutput *output)
{
	g_clear_pointer(&output->rows, row_writer_close);
	if (output->file != stdout)
		fclose(output->file);
	g_free(output);
}

static json_object *describe_run(const StatOptions *options, const Counts *counts)
{
	json_object *head = json_document_new();
	if (options->interval) {
		json_set_count(head, "interval", options->interval);
		return head;
	}
	json_set_count(head, "runs", counts->elapsed.times);
	json_set_count(head, "elapsed", llround(counts->elapsed.mean));
	if (options->runs > 1)
		json_set_real(head, "elapsed_stddev", spread_deviation(&counts->elapsed));
	if (counts->user_time.times) {
		json_set_count(head, "user_time", llround(counts->user_time.mean));
		json_set_count(head, "system_time", llround(counts->system_time.mean));
	}
	return head;
}

static RowWriter *open_rows(const StatOutput *output, const Counts *counts)
{
	const StatOptions *options = output->options;
	g_autofree char *names = g_strconcat(
		"event value raw enabled running unit metric metric_unit",
		options->interval ? " time" : "", options->split == SPLIT_BY_CPU ? " cpu" : "",
		options->split == SPLIT_BY_THREAD ? " tid comm" : "",
		options->runs > 1 ? " stddev min max" : "", NULL);
	g_auto(GStrv) fields = g_strsplit(names, " ", -1);
	g_autoptr(json_object) head = describe_run(options, counts);
	return row_writer_open(output->file, options->format, head, (const char *const *)fields);
}

static json_object *describe_count(const StatOptions *options, const Counts *counts,
				   const Count *count)
{
	const TallyEventInfo *event = count->key.event;
	const Spread *value = &count->value;
	json_object *row = json_object_new_object();
	json_set_text(row, "event", event->label);
	if (value->times && event->scale == 1 && count->scaled % value->times == 0)
		json_set_count(row, "value", count->scaled / value->times);
	else
		json_set_real(row, "value", value->times ? value->mean : NAN);
	json_set_count(row, "raw", count->raw / count->runs);
	json_set_count(row, "enabled", count->enabled / count->runs);
	json_set_count(row, "running", count->running / count->runs);
	json_set_text(row, "unit", event->unit);
	json_set(row, "kernel", json_object_new_boolean(event->kernel && !count->key.user_only));
	DerivedFigure metric = derived_figure_of(count, counts, options->events);
	json_set_real(row, "metric", metric.unit ? metric.value : NAN);
	json_set_text(row, "metric_unit", metric.unit);
	if (options->split != SPLIT_NONE)
		json_set_count(row, options->split == SPLIT_BY_CPU ? "cpu" : "tid",
			       count->key.place);
	if (options->split == SPLIT_BY_THREAD)
		json_set_text(row, "comm", count->key.comm);
	if (options->runs > 1) {
		json_set_real(row, "stddev", spread_deviation(value));
		json_set_real(row, "min", value->times ? value->least : NAN);
		json_set_real(row, "max", value->times ? value->most : NAN);
	}
	return row;
}

static void print_rows(StatOutput *output, const Counts *counts, uint64_t time)
{
	if (!output->rows)
		output->rows = open_rows(output, counts);
	g_autoptr(GPtrArray) rows = counts_rows(counts);
	for (guint i = 0; i < rows->len; i++) {
		json_object *row = describe_count(output->options, counts, rows->pdata[i]);
		if (output->options->interval)
			json_set_real(row, "time", (double)time / 1e9);
		row_writer_add(output->rows, row);
	}
}

/*
 * Whether `file` is also the command's stdout or stderr, as with -o /dev/stderr. Truncating it
 * would lose what the command wrote.
 */
static bool is_shared_with_command(FILE *file)
{
	struct stat ours, theirs;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fileno(file), &ours) == 0 && fstat(fd, &theirs) == 0 &&
		    ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
			return true;
	return false;
}

bool stat_output_print(StatOutput *output, const Counts *counts, uint64_t time)
{
	/* Pipes and terminals cannot be truncated, and say so with EINVAL. */
	if (!output->has_printed && !is_shared_with_command(output->file) &&
	    ftruncate(fileno(output->file), 0) < 0 && errno != EINVAL)
		return false;
	if (output->options->format == FORMAT_TEXT)
		(output->options->print_text ?: stat_text_print)(output->file, output->options,
								 counts, time);
	else
		print_rows(output, counts, time);
	output->has_printed = true;
	return fflush(output->file) == 0;
}

bool stat_output_finish(StatOutput *output, GError **error)
{
	g_clear_pointer(&output->rows, row_writer_close);
	return (fflush(output->file) == 0 && !ferror(output->file) && output->has_printed) ||
	       fail_writing(output->options, error);
}
