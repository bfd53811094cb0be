/* ClickHouse's replies to one query. Two bytes choose the detail; each reply has its size first. */
#include "tests/fuzz/fuzz.h"
#include "tools/query/clickhouse/sums.h"

static Cursor replies;

/* The linker takes this in place of the one that asks a server. */
GBytes *clickhouse_select(G_GNUC_UNUSED ClickHouse *server, G_GNUC_UNUSED const char *sql,
			  G_GNUC_UNUSED const SentTable *tables, G_GNUC_UNUSED size_t table_count,
			  G_GNUC_UNUSED GError **error)
{
	Cursor reply = cursor_take(&replies, cursor_u16(&replies));
	return g_bytes_new(reply.at, cursor_left(&reply));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	replies = cursor_over(data, size);
	Query query = { .selection = SELECT_ALL,
			.detail.flags = cursor_u16(&replies) & (DETAIL_WITHOUT_CODE - 1) };
	ServerOptions options = { .url = "unused", .database = "tally" };
	g_autoptr(ClickHouse) server = clickhouse_new(&options);
	g_autoptr(GError) error = NULL;
	g_autoptr(Profile) profile = sums_load(server, &query, &error);
	g_assert(!profile != !error);
	return 0;
}
