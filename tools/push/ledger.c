#include "tools/push/ledger.h"

#include "tools/profile/counters.h"
#include "tools/profile/intern_table.h"
#include "tools/push/content_ids.h"
#include "tools/push/insertion.h"
#include "tools/query/clickhouse/row_binary.h"
#include "tools/query/clickhouse/sql.h"

enum {
	RUN_TEXT_SIZE = 2 * UUID_SIZE
};

typedef struct {
	char run[RUN_TEXT_SIZE];
	uint32_t sequence;

	uint32_t run_number;
	uint64_t host; /* a hash */
	SentState sent;
} Entry;

struct Ledger {
	ClickHouse *server;
	char *const *labels;
	GHashTable *hosts; /* the names of the hosts whose entries have been fetched */
	InternTable entries;
};

Ledger *ledger_new(ClickHouse *server, char *const *labels)
{
	Ledger *ledger = g_new(Ledger, 1);
	*ledger = (Ledger){
		.server = server,
		.labels = labels,
		.hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.entries = intern_table_make(sizeof(Entry), offsetof(Entry, run_number)),
	};
	return ledger;
}

void ledger_free(Ledger *ledger)
{
	g_hash_table_unref(ledger->hosts);
	intern_table_clear(&ledger->entries);
	g_free(ledger);
}

static Entry entry_of(const Header *header)
{
	Entry entry = { .sequence = header->sequence,
			.run_number = header->run,
			.host = hash_text(0, header->host) };
	for (size_t i = 0; i < RUN_TEXT_SIZE; i++)
		entry.run[i] = "0123456789abcdef"[header->uuid[i / 2] >> (i % 2 ? 0 : 4) & 15];
	return entry;
}

static Entry *place_of(Ledger *ledger, const Entry *entry)
{
	return intern_table_item(&ledger->entries, intern_table_add(&ledger->entries, entry));
}

static bool fetch_host(Ledger *ledger, const char *host, GError **error)
{
	g_autoptr(GString) sql = g_string_new("SELECT run, sequence, run_number, size, sent_rows, "
					      "complete FROM files FINAL WHERE host = ");
	sql_append_text(sql, host);
	/* A file has a row for each set of labels that it was sent with. The last one counts. */
	g_string_append(sql, " ORDER BY sent_rows, complete");
	g_autoptr(GBytes) reply = clickhouse_select(ledger->server, sql->str, NULL, 0, error);
	if (!reply)
		return false;
	Cursor cursor = rows_cursor(reply);
	while (cursor_left(&cursor)) {
		Entry entry = { .host = hash_text(0, host) };
		size_t length = take_length(&cursor);
		const uint8_t *run = cursor_bytes(&cursor, length);
		if (length == RUN_TEXT_SIZE)
			memcpy(entry.run, run, length);
		entry.sequence = cursor_u32(&cursor);
		entry.run_number = cursor_u32(&cursor);
		entry.sent.size = cursor_u64(&cursor);
		entry.sent.rows = cursor_u64(&cursor);
		entry.sent.complete = cursor_u8(&cursor);
		*place_of(ledger, &entry) = entry;
	}
	g_hash_table_add(ledger->hosts, g_strdup(host));
	return clickhouse_check_reply(&cursor, error);
}

bool ledger_find(Ledger *ledger, const Header *header, SentState *sent, GError **error)
{
	const char *host = header->host ? header->host : "";
	if (!g_hash_table_contains(ledger->hosts, host) && !fetch_host(ledger, host, error))
		return false;
	Entry wanted = entry_of(header);
	*sent = place_of(ledger, &wanted)->sent;
	return true;
}

bool ledger_has_sources(Ledger *ledger, const Header *summary, bool *has_all, GError **error)
{
	SentState sent;
	Header source = *summary;
	do {
		if (!ledger_find(ledger, &source, &sent, error))
			return false;
	} while (sent.complete && source.sequence++ < summary->summary.last_sequence);
	*has_all = sent.complete;
	return true;
}

bool ledger_has_predecessor(const Ledger *ledger, const Header *header)
{
	if (header->sequence <= 1 && header->run <= 1)
		return true;
	Entry file = entry_of(header);
	const Entry *last = NULL;
	for (uint32_t i = 0; i < ledger->entries.count; i++) {
		const Entry *entry = intern_table_item(&ledger->entries, i);
		bool precedes = file.sequence > 1
					? memcmp(entry->run, file.run, RUN_TEXT_SIZE) == 0 &&
						  entry->sequence == file.sequence - 1
					: entry->host == file.host &&
						  entry->run_number == file.run_number - 1;
		if (precedes && (!last || entry->sequence > last->sequence))
			last = entry;
	}
	return last && last->sent.complete;
}

static size_t count_on_request(const Header *header)
{
	size_t count = 0;
	for (uint32_t i = 0; i < header->counter_count; i++)
		count += !counter_is_of_event(header, i, NULL);
	return count;
}

static void put_labels(GString *row, char *const *labels, const Header *header)
{
	put_texts(row, labels, count_on_request(header));
	for (uint32_t i = 0; i < header->counter_count; i++) {
		const CounterInfo *counter = &header->counters[i];
		g_autofree char *label =
			g_strconcat(COUNTER_LABEL, counter->unit, "=", counter->name, NULL);
		if (!counter_is_of_event(header, i, NULL))
			put_text(row, label);
	}
}

/* Writes the names, and then the units, of the counters that lack COUNTS_ON_REQUEST. */
static void put_counters(GString *row, const Header *header)
{
	for (int units = 0; units <= 1; units++) {
		put_length(row, header->counter_count - count_on_request(header));
		for (uint32_t i = 0; i < header->counter_count; i++)
			if (counter_is_of_event(header, i, NULL))
				put_text(row, units ? header->counters[i].unit
						    : header->counters[i].name);
	}
}

bool ledger_record(Ledger *ledger, Reader *reader, const FileSums *file, GError **error)
{
	const Tables *tables = file->tables;
	const Header *header = reader_header(reader);
	Entry entry = entry_of(header);
	entry.sent = (SentState){ reader_size(reader), file->rows.stored_rows,
				  !reader_is_growing(reader) };
	TimeRange span = reader_span(reader);
	uint64_t lost = 0, throttled = 0;
	for (const Loss *loss = tables->losses; loss < tables->losses + tables->loss_count;
	     loss++) {
		if (!counter_is_of_event(header, loss->counter, NULL))
			continue;
		lost += loss_reason_counts_samples(loss->reason) ? loss->count : 0;
		throttled += loss->reason == LOSS_THROTTLE ? loss->count : 0;
	}

	g_auto(Insertion) insertion = insertion_start(ledger->server, TABLE_FILES);
	GString *row = insertion.rows;
	put_text(row, header->host);
	put_labels(row, ledger->labels, header);
	put_length(row, RUN_TEXT_SIZE);
	put_bytes(row, entry.run, RUN_TEXT_SIZE);
	put_unsigned(row, entry.run_number, 4);
	put_unsigned(row, entry.sequence, 4);
	put_unsigned(row, entry.sent.size, 8);
	put_unsigned(row, entry.sent.rows, 8);
	put_unsigned(row, entry.sent.complete, 1);
	put_unsigned(row, schema_seconds(span.start), 4);
	put_unsigned(row, schema_seconds(span.end - 1) + (span.end > 0), 4);
	put_unsigned(row, file->rows.samples, 8);
	put_unsigned(row, lost, 8);
	put_unsigned(row, throttled, 8);
	put_counters(row, header);
	if (!insertion_finish(&insertion, error))
		return false;
	*place_of(ledger, &entry) = entry;
	return true;
}
