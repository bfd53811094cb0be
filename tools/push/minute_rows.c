#include "tools/push/minute_rows.h"

#include "tools/profile/counters.h"
#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/schema.h"

/* Processes of one program get neighbouring hashes, so that their stacks are stored together. */
static uint64_t *hash_threads(const Tables *tables, uint64_t file)
{
	uint64_t *hashes = g_new(uint64_t, tables->thread_count);
	for (size_t i = 0; i < tables->thread_count; i++) {
		const StoredThread *thread = &tables->threads[i];
		uint64_t hash = hash_text(file, tables->processes[thread->process].executable);
		hashes[i] = hash_text(hash_text(hash, thread->comm), thread->cgroup);
		/*
		 * Files without these fields must keep their keys, or a row that is sent again
		 * would count twice.
		 */
		if (thread->user || thread->host_name)
			hashes[i] =
				hash_text(hash_text(hashes[i], thread->user), thread->host_name);
	}
	return hashes;
}

static MinuteRow minute_row_of(const StoredRow *row, const Header *header, const Tables *tables,
			       const ContentIds *ids, const uint64_t *threads)
{
	uint8_t wait = row->wait;
	if (wait == WAIT_NONE && counter_is_off_cpu(&header->counters[row->counter]))
		wait = WAIT_OTHER;
	const StoredThread *thread = &tables->threads[row->thread];
	bool has_frames = row->node != ROOT_NODE;
	uint32_t callers = has_frames ? tables->nodes[row->node].parent : ROOT_NODE;
	uint64_t kind = (uint64_t)row->counter << 16 | wait << 8 | row->cut;
	return (MinuteRow){
		.series = hash_number(threads[row->thread], kind) +
			  tables->processes[thread->process].pid,
		.leaf = has_frames ? ids->frames[row->frame] : 0,
		.callers = ids->stacks[callers],
		.minute = schema_seconds(row->time) / 60,
		.tid = thread->tid,
		.cpu = MIN(row->cpu, UNKNOWN_CPU),
		.samples = row->count,
		.value = row->weight,
		.thread = row->thread,
		.callers_node = callers,
		.counter = row->counter,
		.wait = wait,
		.cut = row->cut,
	};
}

MinuteRows minute_rows_make(void)
{
	return (MinuteRows){ .sums = intern_table_make(sizeof(MinuteRow),
						       offsetof(MinuteRow, samples)) };
}

static void add_row(MinuteRows *rows, MinuteRow row, bool is_new)
{
	if (is_new)
		rows->first_new_minute = MIN(rows->first_new_minute, row.minute);
	MinuteRow *sum = intern_table_item(&rows->sums, intern_table_add(&rows->sums, &row));
	row.samples += sum->samples;
	row.value += sum->value;
	*sum = row;
}

static int64_t end_of_minute(int64_t time)
{
	return time + MIN(NS_PER_MINUTE - time % NS_PER_MINUTE, INT64_MAX - time);
}

void minute_rows_read(MinuteRows *rows, Reader *reader, const Tables *tables, const ContentIds *ids,
		      uint64_t sent_rows)
{
	const Header *header = reader_header(reader);
	rows->new_samples = 0;
	rows->first_new_minute = UINT32_MAX;
	g_autofree uint64_t *threads = hash_threads(tables, ids->file);
	size_t count;
	for (const StoredRow *batch; (batch = reader_next_rows(reader, &count));) {
		for (size_t i = 0; i < count; i++) {
			StoredRow row = batch[i], part;
			bool is_new = rows->stored_rows++ >= sent_rows;
			if (counter_is_of_event(header, row.counter, NULL)) {
				rows->samples += row.count;
				rows->new_samples += is_new ? row.count : 0;
			}
			while (row_take_part(&row, end_of_minute(row.time), header->resolution,
					     &part))
				add_row(rows, minute_row_of(&part, header, tables, ids, threads),
					is_new);
			add_row(rows, minute_row_of(&row, header, tables, ids, threads), is_new);
		}
	}
}

void minute_rows_clear(MinuteRows *rows)
{
	intern_table_clear(&rows->sums);
}

/* Nothing for a NULL `value`. */
static void put_label(GString *out, const char *start, const char *value)
{
	if (!value)
		return;
	put_length(out, strlen(start) + strlen(value));
	put_bytes(out, start, strlen(start));
	put_bytes(out, value, strlen(value));
}

static void put_labels(GString *out, char *const *labels, const StoredThread *thread,
		       bool on_request)
{
	put_texts(out, labels, on_request + !!thread->user + !!thread->host_name);
	put_label(out, ON_REQUEST_LABEL, on_request ? "" : NULL);
	put_label(out, USER_LABEL, thread->user);
	put_label(out, NAME_LABEL, thread->host_name);
}

void minute_row_put(GString *out, const MinuteRow *row, const Header *header, const Tables *tables,
		    char *const *labels)
{
	const StoredThread *thread = &tables->threads[row->thread];
	const StoredProcess *process = &tables->processes[thread->process];
	put_unsigned(out, row->minute / 60 * 3600, 4);
	put_unsigned(out, row->minute % 60, 1);
	put_unsigned(out, row->series, 8);
	put_text(out, header->host);
	put_labels(out, labels, thread, !counter_is_of_event(header, row->counter, NULL));
	put_text(out, header->counters[row->counter].name);
	put_text(out, header->counters[row->counter].unit);
	put_text(out, process->executable);
	put_text(out, thread->comm);
	put_text(out, thread->cgroup);
	put_unsigned(out, process->pid, 4);
	put_unsigned(out, row->wait, 1);
	put_unsigned(out, row->cut, 1);
	put_unsigned(out, row->leaf, 8);
	put_unsigned(out, row->callers, 8);
	put_unsigned(out, row->tid, 4);
	put_unsigned(out, row->cpu, 2);
	put_unsigned(out, MIN(row->samples, UINT32_MAX), 4);
	put_unsigned(out, row->value, 8);
}
