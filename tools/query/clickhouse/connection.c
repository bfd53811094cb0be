#include "tools/query/clickhouse/connection.h"

#include "tools/query/clickhouse/row_binary.h"

#include <curl/curl.h>
#include <stdlib.h>

G_DEFINE_QUARK(tally_fleet_error, fleet_error)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_mime, curl_mime_free)

enum {
	CONNECT_SECONDS = 20,
	SILENT_SECONDS = 600,
	MOST_REPLY_BYTES = 48 << 20,
	MOST_MESSAGE_BYTES = 600,
};

struct ClickHouse {
	const ServerOptions *options;
	const ProgressCallback *on_progress;
	CURL *curl;
	char problem[CURL_ERROR_SIZE];
};

static size_t gather(char *data, size_t one, size_t size, void *reply)
{
	(void)one;
	if (((GString *)reply)->len + size > MOST_REPLY_BYTES)
		return 0;
	g_string_append_len(reply, data, size);
	return size;
}

static int tell_progress(void *server, G_GNUC_UNUSED curl_off_t to_receive,
			 G_GNUC_UNUSED curl_off_t received, G_GNUC_UNUSED curl_off_t to_send,
			 G_GNUC_UNUSED curl_off_t sent)
{
	return !progress_callback_call(((ClickHouse *)server)->on_progress, 0, 0, NULL);
}

ClickHouse *clickhouse_new(const ServerOptions *options)
{
	ClickHouse *server = g_new0(ClickHouse, 1);
	server->options = options;
	CURL *curl = server->curl = curl_easy_init();
	if (!curl)
		g_error("out of memory");
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "tally/" PACKAGE_VERSION);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->problem);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, gather);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, tell_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, server);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
	if (options->user) {
		curl_easy_setopt(curl, CURLOPT_USERNAME, options->user);
		curl_easy_setopt(curl, CURLOPT_PASSWORD, options->password);
	}
	if (options->ca_file) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca_file);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	return server;
}

void clickhouse_free(ClickHouse *server)
{
	curl_easy_cleanup(server->curl);
	g_free(server);
}

const ServerOptions *clickhouse_options(const ClickHouse *server)
{
	return server->options;
}

void clickhouse_watch(ClickHouse *server, const ProgressCallback *on_progress)
{
	server->on_progress = on_progress;
}

static FleetError kind_of_transfer_failure(CURLcode result)
{
	switch (result) {
	case CURLE_URL_MALFORMAT:
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		return FLEET_ERROR_FAILED;
	default:
		return FLEET_ERROR_AWAY;
	}
}

static FleetError kind_of_refusal(long status, const char *message)
{
	const char *prefix = "Code: ";
	switch (g_str_has_prefix(message, prefix) ? atoi(message + strlen(prefix)) : 0) {
	case 60: /* UNKNOWN_TABLE */
	case 81: /* UNKNOWN_DATABASE */
		return FLEET_ERROR_NO_TABLE;
	case 32:  /* ATTEMPT_TO_READ_AFTER_EOF, from a shard that went away */
	case 159: /* TIMEOUT_EXCEEDED */
	case 201: /* QUOTA_EXCEEDED */
	case 202: /* TOO_MANY_SIMULTANEOUS_QUERIES */
	case 209: /* SOCKET_TIMEOUT */
	case 210: /* NETWORK_ERROR */
	case 241: /* MEMORY_LIMIT_EXCEEDED */
	case 243: /* NOT_ENOUGH_SPACE */
	case 252: /* TOO_MANY_PARTS */
	case 279: /* ALL_CONNECTION_TRIES_FAILED */
		return FLEET_ERROR_AWAY;
	default:
		return status == 408 || status == 429 || (status >= 502 && status <= 504)
			       ? FLEET_ERROR_AWAY
			       : FLEET_ERROR_FAILED;
	}
}

static void append_parameter(GString *url, const char *name, const char *value)
{
	g_string_append_printf(url, "&%s=", name);
	g_string_append_uri_escaped(url, value, NULL, false);
}

/*
 * Without wait_end_of_query, an error in mid-reply comes with status 200. skip_unavailable_shards=0
 * overrules a settings profile on the server that would leave out the shards that are down.
 */
static GString *start_url(const ClickHouse *server, bool in_database)
{
	GString *url = g_string_new(server->options->url);
	g_string_append(url, "?wait_end_of_query=1&skip_unavailable_shards=0");
	if (in_database)
		append_parameter(url, "database", server->options->database);
	return url;
}

static GBytes *perform(ClickHouse *server, const GString *url, GError **error)
{
	const char *name = server->options->url;
	g_autoptr(GString) reply = g_string_new(NULL);
	curl_easy_setopt(server->curl, CURLOPT_URL, url->str);
	curl_easy_setopt(server->curl, CURLOPT_WRITEDATA, reply);
	curl_easy_setopt(server->curl, CURLOPT_NOPROGRESS, 0L);
	CURLcode result = curl_easy_perform(server->curl);
	curl_easy_setopt(server->curl, CURLOPT_NOPROGRESS, 1L);
	long status = 0;
	curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);

	if (result == CURLE_ABORTED_BY_CALLBACK) {
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_CANCELLED, "the query was cancelled");
	} else if (result == CURLE_WRITE_ERROR) {
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE,
			    "%s: the answer is too large", name);
	} else if (result != CURLE_OK) {
		g_set_error(error, FLEET_ERROR, kind_of_transfer_failure(result), "%s: %s", name,
			    *server->problem ? server->problem : curl_easy_strerror(result));
	} else if (status != 200) {
		g_string_truncate(reply, MOST_MESSAGE_BYTES);
		char *message = g_strstrip(g_strdelimit(reply->str, "\r\n", ' '));
		g_set_error(error, FLEET_ERROR, kind_of_refusal(status, message),
			    "%s answered with status %ld: %s", name, status, message);
	} else {
		return g_string_free_to_bytes(g_steal_pointer(&reply));
	}
	return NULL;
}

static bool post(ClickHouse *server, const GString *url, const char *body, size_t size,
		 GError **error)
{
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, body);
	g_autoptr(GBytes) reply = perform(server, url, error);
	if (!reply)
		return false;
	Cursor nothing = rows_cursor(reply);
	return clickhouse_check_reply(&nothing, error);
}

bool clickhouse_execute(ClickHouse *server, const char *sql, GError **error)
{
	g_autoptr(GString) url = start_url(server, false);
	return post(server, url, sql, strlen(sql), error);
}

static void add_part(curl_mime *form, const char *name, const char *data, size_t size, bool is_file)
{
	curl_mimepart *part = curl_mime_addpart(form);
	curl_mime_name(part, name);
	curl_mime_filename(part, is_file ? name : NULL);
	curl_mime_data(part, data, size);
}

GBytes *clickhouse_select(ClickHouse *server, const char *sql, const SentTable *tables,
			  size_t table_count, GError **error)
{
	g_autoptr(GString) url = start_url(server, true);
	g_autoptr(curl_mime) form = curl_mime_init(server->curl);
	g_autofree char *query = g_strconcat(sql, " FORMAT RowBinary", NULL);
	add_part(form, "query", query, strlen(query), false);
	for (size_t i = 0; i < table_count; i++) {
		const SentTable *table = &tables[i];
		g_string_append_printf(url, "&%s_format=RowBinary", table->name);
		g_autofree char *structure = g_strconcat(table->name, "_structure", NULL);
		append_parameter(url, structure, table->columns);
		add_part(form, table->name, table->rows->str, table->rows->len, true);
	}
	curl_easy_setopt(server->curl, CURLOPT_MIMEPOST, form);
	GBytes *reply = perform(server, url, error);
	curl_easy_setopt(server->curl, CURLOPT_MIMEPOST, NULL);
	return reply;
}

bool clickhouse_insert(ClickHouse *server, const char *target, const GString *blocks,
		       GError **error)
{
	g_autoptr(GString) url = start_url(server, true);
	g_string_append(url, "&insert_distributed_sync=1&decompress=1"
			     "&http_native_compression_disable_checksumming_on_decompress=1");
	g_autofree char *query = g_strdup_printf("INSERT INTO %s FORMAT RowBinary", target);
	append_parameter(url, "query", query);
	return post(server, url, blocks->str, blocks->len, error);
}

bool clickhouse_check_reply(const Cursor *reply, GError **error)
{
	if (!reply->failed && !cursor_left(reply))
		return true;
	g_set_error(error, FLEET_ERROR, FLEET_ERROR_FAILED,
		    "the server's answer makes no sense: is it ClickHouse, with tally's tables?");
	return false;
}
