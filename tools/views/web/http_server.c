#include "tools/views/web/http_server.h"

#include "tools/cli/json.h"
#include "tools/formats/export/html.h"
#include "tools/views/web/deadlines.h"
#include "tools/views/web/peer.h"
#include "tools/views/web/routes.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/random.h>

enum {
	TOKEN_BYTES = 16,
	MOST_CONNECTIONS = 64,
	MOST_REQUEST_BYTES = 32 << 10,
	SECONDS_TO_ASK = 5,
	SECONDS_TO_RECEIVE = 120,
	ENFORCE_INTERVAL_MS = 500,
};

struct HttpServer {
	Site *site;
	HttpOptions options;
	char token[2 * TOKEN_BYTES + 1];
	char *policy;
	Deadlines *deadlines;
	struct MHD_Daemon *daemon;
	atomic_bool is_stopping;
};

typedef struct {
	HttpServer *server;
	struct MHD_Connection *connection;
	int socket;
} Client;

static int socket_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void track_connection(void *data, struct MHD_Connection *connection, void **deadline,
			     enum MHD_ConnectionNotificationCode change)
{
	HttpServer *server = data;
	if (change == MHD_CONNECTION_NOTIFY_STARTED)
		*deadline = deadlines_add(server->deadlines, socket_of(connection), SECONDS_TO_ASK);
	else
		deadlines_remove(server->deadlines, *deadline);
}

static bool is_still_wanted(void *data, uint64_t done G_GNUC_UNUSED, uint64_t total G_GNUC_UNUSED)
{
	const Client *client = data;
	return !client->server->is_stopping && !peer_has_left(client->socket);
}

static enum MHD_Result add_parameter(void *request, enum MHD_ValueKind kind G_GNUC_UNUSED,
				     const char *name, size_t name_size, const char *value,
				     size_t value_size)
{
	http_request_add_parameter(request, name, name_size, value, value_size);
	return MHD_YES;
}

static const char *header_of(const Client *client, const char *name)
{
	return MHD_lookup_connection_value(client->connection, MHD_HEADER_KIND, name);
}

static HttpRequest read_request(const Client *client, const char *method, const char *path)
{
	bool has_body = header_of(client, MHD_HTTP_HEADER_TRANSFER_ENCODING) ||
			!g_str_equal(header_of(client, MHD_HTTP_HEADER_CONTENT_LENGTH) ?: "0", "0");
	HttpRequest request =
		http_request_make(method, path, header_of(client, MHD_HTTP_HEADER_HOST), has_body);
	MHD_get_connection_values_n(client->connection, MHD_GET_ARGUMENT_KIND, add_parameter,
				    &request);
	return request;
}

static bool check_owner(const Client *client, GError **error)
{
	const HttpOptions *options = &client->server->options;
	uid_t owner;
	if (!options->is_private)
		return true;
	bool is_known = peer_find_owner(client->socket, &owner);
	if (is_known && (owner == options->user || owner == 0))
		return true;
	g_set_error(error, HTTP_ERROR, HTTP_FORBIDDEN,
		    "%s\nWith --no-browser, the token alone is enough.",
		    is_known ? "this connection is not from the user who ran tally view"
			     : "the kernel does not say whose connection this is");
	return false;
}

/* Owns `body` from now on, and frees it with free(). */
static enum MHD_Result respond(const Client *client, HttpStatus status, const char *type,
			       char *body, size_t size)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE);
	if (!response) {
		free(body);
		return MHD_NO;
	}
	const char *const headers[][2] = {
		{ MHD_HTTP_HEADER_CONTENT_TYPE, type },
		{ MHD_HTTP_HEADER_ALLOW, "GET, HEAD" },
		{ MHD_HTTP_HEADER_CACHE_CONTROL, "no-store" },
		/* So a connection has one request, and one deadline for it. */
		{ MHD_HTTP_HEADER_CONNECTION, "close" },
		{ "Content-Security-Policy", client->server->policy },
		{ "Cross-Origin-Opener-Policy", "same-origin" },
		{ "Cross-Origin-Resource-Policy", "same-origin" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
	};
	enum MHD_Result result = MHD_YES;
	for (size_t i = 0; i < G_N_ELEMENTS(headers) && result == MHD_YES; i++)
		result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
	if (result == MHD_YES)
		result = MHD_queue_response(client->connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result respond_with_error(const Client *client, const GError *error)
{
	g_autoptr(json_object) document = json_document_new();
	json_set_text(document, "error", error->message);
	char *body = g_strconcat(
		json_object_to_json_string_ext(document, JSON_C_TO_STRING_NOSLASHESCAPE), "\n",
		NULL);
	return respond(client, http_status_of(error), JSON_TYPE, body, strlen(body));
}

static enum MHD_Result answer(Client *client, HttpRequest *request)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *body = NULL;
	size_t size;
	FILE *out = open_memstream(&body, &size);
	if (!out)
		return MHD_NO;
	ProgressCallback on_progress = { is_still_wanted, client };
	const char *type = routes_answer(client->server->site, request, &on_progress, out, &error);
	if (fclose(out) != 0)
		return MHD_NO;
	return type ? respond(client, HTTP_OK, type, g_steal_pointer(&body), size)
		    : respond_with_error(client, error);
}

/* Responds as soon as the headers are in, so no body is ever read. */
static enum MHD_Result handle(void *data, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version G_GNUC_UNUSED,
			      const char *upload G_GNUC_UNUSED, size_t *upload_size G_GNUC_UNUSED,
			      void **state G_GNUC_UNUSED)
{
	HttpServer *server = data;
	Client client = { server, connection, socket_of(connection) };
	ConnectionDeadline *deadline =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;
	if (!deadline)
		return MHD_NO;
	g_autoptr(GError) error = NULL;
	g_auto(HttpRequest) request = read_request(&client, method, path);
	if (!check_owner(&client, &error) ||
	    !http_request_check(&request, server->options.port, server->token, &error))
		return respond_with_error(&client, error);
	deadlines_move(server->deadlines, deadline, 0);
	enum MHD_Result result = answer(&client, &request);
	deadlines_move(server->deadlines, deadline, SECONDS_TO_RECEIVE);
	return result;
}

/* If `*port` is 0, it is set to the one that the kernel chose. */
static int listen_on_loopback(uint16_t *port, GError **error)
{
	struct sockaddr_in address = { AF_INET, htons(*port),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof address;
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
	    bind(fd, &address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
	    getsockname(fd, &address, &size) == 0) {
		*port = ntohs(address.sin_port);
		return fd;
	}
	int cause = errno;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
		    "cannot listen on 127.0.0.1:%u: %s%s", *port, g_strerror(cause),
		    *port ? "\nChoose another --port, or leave it out for any that is free." : "");
	if (fd >= 0)
		close(fd);
	return -1;
}

static bool make_token(char *token, GError **error)
{
	uint8_t bytes[TOKEN_BYTES];
	if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot make a token: %s",
			    g_strerror(errno));
		return false;
	}
	for (size_t i = 0; i < sizeof bytes; i++)
		g_snprintf(token + 2 * i, sizeof "00", "%02x", bytes[i]);
	return true;
}

HttpServer *http_server_start(Site *site, HttpOptions options, GError **error)
{
	g_autofree char *of_page = html_policy(true);
	g_autoptr(HttpServer) server = g_new(HttpServer, 1);
	*server = (HttpServer){ site, options,
				.policy = g_strconcat(of_page, "; frame-ancestors 'none'", NULL),
				.deadlines = deadlines_new() };
	int fd = make_token(server->token, error) ? listen_on_loopback(&server->options.port, error)
						  : -1;
	if (fd < 0)
		return NULL;
	server->daemon = MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL,
		NULL, handle, server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
		(unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		(size_t)MOST_REQUEST_BYTES, MHD_OPTION_NOTIFY_CONNECTION, track_connection, server,
		MHD_OPTION_END);
	if (server->daemon)
		return g_steal_pointer(&server);
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "libmicrohttpd did not start");
	return NULL;
}

void http_server_stop(HttpServer *server)
{
	server->is_stopping = true;
	g_clear_pointer(&server->daemon, MHD_stop_daemon);
	deadlines_free(server->deadlines);
	g_free(server->policy);
	g_free(server);
}

uint16_t http_server_port(const HttpServer *server)
{
	return server->options.port;
}

char *http_server_address(const HttpServer *server)
{
	return g_strdup_printf("http://127.0.0.1:%u/?token=%s", server->options.port,
			       server->token);
}

void http_server_run(HttpServer *server, int stop_fd)
{
	while (poll(&(struct pollfd){ stop_fd, POLLIN, 0 }, 1, ENFORCE_INTERVAL_MS) <= 0)
		deadlines_enforce(server->deadlines);
}
