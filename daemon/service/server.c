#include "daemon/service/server.h"

#include "libsample/control/control.h"
#include "libsample/store/error.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
	MAX_SILENT_CLIENTS = 64,
	MAX_REQUEST_SIZE = 64,
};

static const char *const request_words[] = {
	[REQUEST_STATUS] = CONTROL_STATUS,
	[REQUEST_FLUSH] = CONTROL_FLUSH,
	[REQUEST_SYNC] = CONTROL_SYNC,
	[REQUEST_STOP] = CONTROL_STOP,
};

struct Server {
	int listener;
	int poller;
	GQueue silent; /* clients that have not asked yet, oldest first */
};

static bool watch(const Server *server, int fd, uint32_t events)
{
	struct epoll_event event = { events, { .fd = fd } };
	return epoll_ctl(server->poller, EPOLL_CTL_ADD, fd, &event) == 0;
}

Server *server_open(Session *session, GError **error)
{
	int listener = control_listen(session, error);
	if (listener < 0)
		return NULL;
	Server *server = g_new(Server, 1);
	*server = (Server){ listener, epoll_create1(EPOLL_CLOEXEC), G_QUEUE_INIT };
	/* Edge-triggered, or a client that we lack the descriptors to accept would make us spin. */
	if (server->poller < 0 || !watch(server, listener, EPOLLIN | EPOLLET)) {
		store_fail(error, "watch", "the control socket");
		g_clear_pointer(&server, server_close);
	}
	return server;
}

static void drop_oldest(Server *server)
{
	close(GPOINTER_TO_INT(g_queue_pop_head(&server->silent)));
}

void server_close(Server *server)
{
	while (server->silent.length)
		drop_oldest(server);
	close(server->listener);
	if (server->poller >= 0)
		close(server->poller);
	g_free(server);
}

int server_fd(const Server *server)
{
	return server->poller;
}

static void accept_client(Server *server)
{
	int client = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (client < 0)
		return;
	if (server->silent.length == MAX_SILENT_CLIENTS)
		drop_oldest(server);
	if (watch(server, client, EPOLLIN))
		g_queue_push_tail(&server->silent, GINT_TO_POINTER(client));
	else
		close(client);

	/* This gives another edge if more are waiting, behind the clients that are ready. */
	struct epoll_event event = { EPOLLIN | EPOLLET, { .fd = server->listener } };
	epoll_ctl(server->poller, EPOLL_CTL_MOD, server->listener, &event);
}

static bool is_owner(int client)
{
	struct ucred peer;
	return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) ==
		       0 &&
	       (peer.uid == 0 || peer.uid == geteuid());
}

static bool refuse(int client, const char *why)
{
	g_autoptr(GError) error = g_error_new_literal(G_FILE_ERROR, G_FILE_ERROR_FAILED, why);
	server_reply(client, NULL, error);
	return false;
}

bool server_read_request(int client, Request *request)
{
	char word[MAX_REQUEST_SIZE + 1] = "";
	recv(client, word, MAX_REQUEST_SIZE, 0);
	g_strstrip(word);

	for (RequestKind kind = 0; kind < G_N_ELEMENTS(request_words); kind++) {
		if (!g_str_equal(word, request_words[kind]))
			continue;
		if (kind == REQUEST_STOP && !is_owner(client))
			return refuse(client, "only root may stop this daemon\nRun it with sudo.");
		*request = (Request){ kind, client };
		return true;
	}
	return refuse(client, "the daemon does not know that request");
}

bool server_take(Server *server, Request *request)
{
	struct epoll_event event;
	if (epoll_wait(server->poller, &event, 1, 0) != 1)
		return false;
	if (event.data.fd == server->listener) {
		accept_client(server);
		return false;
	}
	epoll_ctl(server->poller, EPOLL_CTL_DEL, event.data.fd, NULL);
	g_queue_remove(&server->silent, GINT_TO_POINTER(event.data.fd));
	return server_read_request(event.data.fd, request);
}

void server_reply(int client, const char *text, const GError *error)
{
	g_autofree char *reply =
		g_strconcat(error ? "error\n" : "ok\n", error ? error->message : text, NULL);
	send(client, reply, strnlen(reply, CONTROL_MAX_REPLY), MSG_NOSIGNAL | MSG_DONTWAIT);
	close(client);
}
