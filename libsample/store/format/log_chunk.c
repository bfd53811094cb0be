#include "libsample/store/format/log_chunk.h"

static void put_party(Columns *out, const Party *party)
{
	put_number(out, ENTRY_NUMBERS, party->pid);
	put_string(out, ENTRY_TEXTS, party->comm, MAX_TEXT_LENGTH);
	put_string(out, ENTRY_TEXTS, party->cgroup, MAX_TEXT_LENGTH);
	put_string(out, ENTRY_TEXTS, party->host_name, MAX_TEXT_LENGTH);
}

static void take_party(Cursors *in, Party *party)
{
	party->pid = take_number(in, ENTRY_NUMBERS);
	party->comm = take_string(in, ENTRY_TEXTS, MAX_TEXT_LENGTH);
	party->cgroup = take_string(in, ENTRY_TEXTS, MAX_TEXT_LENGTH);
	party->host_name = take_string(in, ENTRY_TEXTS, MAX_TEXT_LENGTH);
}

void log_chunk_put(Packer *packer, const Logbook *book)
{
	const GPtrArray *entries = logbook_entries(book);
	Columns out = { 0 };
	TimeRange span = NO_SPAN;
	for (size_t i = 0; i < entries->len; i++) {
		const LogEntry *entry = entries->pdata[i];
		put_number(&out, HEADS, entry->kind);
		put_number(&out, HEADS, entry->when.start);
		put_number(&out, HEADS, entry->when.end - entry->when.start);
		put_number(&out, ENTRY_NUMBERS, entry->count);
		put_number(&out, ENTRY_NUMBERS, entry->signal);
		put_number(&out, ENTRY_NUMBERS, entry->origin);
		put_number(&out, ENTRY_NUMBERS, entry->amount);
		put_number(&out, ENTRY_NUMBERS, entry->site);
		put_party(&out, &entry->subject);
		put_party(&out, &entry->other);
		span = span_join(span, entry->when);
		if (i + 1 == entries->len || columns_size(&out) > MAX_CHUNK_SIZE / 32) {
			packer_put(packer, CHUNK_LOG, span, &out);
			span = NO_SPAN;
		}
	}
}

bool log_chunk_take(Cursors *in, LogEntry *entry)
{
	uint64_t kind = take_number(in, HEADS);
	uint64_t start = take_number(in, HEADS);
	uint64_t length = take_number(in, HEADS);
	entry->kind = MIN(kind, LOG_STORED_KINDS);
	entry->when = (TimeRange){ (int64_t)start, (int64_t)(start + length) };
	entry->count = take_number(in, ENTRY_NUMBERS);
	entry->signal = take_number(in, ENTRY_NUMBERS);
	uint64_t origin = take_number(in, ENTRY_NUMBERS);
	entry->origin = origin < ORIGIN_COUNT ? origin : ORIGIN_UNKNOWN;
	entry->amount = take_number(in, ENTRY_NUMBERS);
	entry->site = take_number(in, ENTRY_NUMBERS);
	take_party(in, &entry->subject);
	take_party(in, &entry->other);
	return !cursors_failed(in) && start <= MAX_MOMENT && length && length <= MAX_MOMENT - start;
}
