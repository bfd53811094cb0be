/*
 * Whatever a sample file holds, every index that a reader gives is valid. Random changes rarely get
 * past a checksum, so input without the magic is taken as unpacked chunks, and is packed first:
 * each is a type, a count of columns, and those, each after its size.
 */
#include "libsample/store/encode/vital_table.h"
#include "libsample/store/format/header_chunk.h"
#include "libsample/store/logbook.h"
#include "libsample/store/reader.h"
#include "tests/fuzz/fuzz.h"

static GBytes *pack(Cursor input)
{
	g_auto(Packer) packer = packer_start(0, 1);
	const CounterInfo counters[2] = { { .name = "a" }, { .name = "b" } };
	header_chunk_put(
		&packer,
		&(Header){ .resolution = NS_PER_SECOND, .counter_count = 2, .counters = counters });
	while (cursor_left(&input)) {
		Columns out = { 0 };
		ChunkType type = cursor_u8(&input);
		for (size_t i = 0, count = cursor_u8(&input) % (MAX_COLUMNS + 1); i < count; i++) {
			Cursor part = cursor_take(&input, cursor_uleb128(&input));
			g_string_append_len(column(&out, i), (const char *)part.at,
					    cursor_left(&part));
		}
		packer_put(&packer, type, (TimeRange){ 0, INT64_MAX - 1 }, &out);
	}
	return g_string_free_to_bytes(g_steal_pointer(&packer.bytes));
}

static void check_tables(const Tables *tables, const Header *header)
{
	for (size_t i = 0; i < tables->process_count; i++)
		g_assert(tables->processes[i].parent < MAX(i, 1));
	for (size_t i = 0; i < tables->thread_count; i++)
		g_assert(tables->threads[i].process < tables->process_count &&
			 tables->threads[i].comm);
	for (size_t i = 0; i < tables->function_count; i++)
		g_assert(tables->functions[i].image < tables->image_count);
	for (size_t i = 0; i < tables->frame_count; i++)
		g_assert(tables->frames[i].image < tables->image_count &&
			 tables->frames[i].function < tables->function_count);
	for (size_t i = ROOT_NODE + 1; i < tables->node_count; i++)
		g_assert(tables->nodes[i].parent < i &&
			 tables->nodes[i].frame < tables->frame_count);
	for (size_t i = 0; i < tables->loss_count; i++)
		g_assert(tables->losses[i].counter < header->counter_count &&
			 tables->losses[i].reason < LOSS_REASON_COUNT);
}

/* They go on into summaries, so they are folded and joined too. */
static void check_vitals_and_log(const Reader *reader)
{
	const GArray *readings = reader_vitals(reader), *entries = reader_log(reader);
	VitalTable *table = vital_table_new();
	for (size_t i = 0; i < readings->len; i++) {
		const VitalReading *reading = &g_array_index(readings, VitalReading, i);
		g_assert(0 <= reading->when.start && reading->when.start < reading->when.end);
		vital_table_add(table, reading);
	}
	vital_table_coarsen(table, 4);
	g_assert(vital_table_pending(table) <= 4);
	vital_table_free(table);
	g_autoptr(Logbook) book = logbook_new(4);
	for (size_t i = 0; i < entries->len; i++) {
		const LogEntry *entry = &g_array_index(entries, LogEntry, i);
		g_assert(entry->kind < LOG_STORED_KINDS && entry->origin < ORIGIN_COUNT &&
			 0 <= entry->when.start && entry->when.start < entry->when.end);
		logbook_add(book, entry);
	}
}

static void read_all(GBytes *file, ReadDetail detail)
{
	g_autoptr(Reader) reader = reader_open_bytes(file, "input", NULL);
	const Tables *tables = reader ? reader_load(reader, ALL_TIME, detail, NULL) : NULL;
	if (!tables)
		return;
	check_tables(tables, reader_header(reader));
	check_vitals_and_log(reader);
	size_t count;
	for (const StoredRow *row; (row = reader_next_rows(reader, &count));)
		for (; count--; row++)
			g_assert(row->thread < tables->thread_count &&
				 row->node < tables->node_count &&
				 row->frame < tables->frame_count &&
				 row->wait < WAIT_REASON_COUNT &&
				 row->waker < tables->thread_count &&
				 row->waker_node < tables->node_count &&
				 row->counter < reader_header(reader)->counter_count);
	reader_damage(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool packed = size && data[0] == (uint8_t)FILE_MAGIC[0];
	g_autoptr(GBytes) file = packed ? g_bytes_new(data, size) : pack(cursor_over(data, size));
	read_all(file, size % 2 ? READ_LEAVES : READ_SAMPLES | READ_ARCS | READ_VITALS | READ_LOG);
	return 0;
}
