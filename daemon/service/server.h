/*
 * The daemon's end of the control socket. No call waits, so no client can hold up sampling. A
 * client is a connected descriptor, which server_reply() closes.
 */
#pragma once

#include "libsample/store/session.h"

typedef struct Server Server;

typedef enum {
	REQUEST_STATUS,
	REQUEST_FLUSH,
	REQUEST_SYNC,
	REQUEST_STOP,
} RequestKind;

typedef struct {
	RequestKind kind;
	int client;
} Request;

Server *server_open(Session *session, GError **error);
void server_close(Server *server);

/* Polls as readable when server_take() has something to do. */
int server_fd(const Server *server);
/*
 * Accepts one client or reads one request. True if `request` was filled in. It answers unknown and
 * forbidden requests itself.
 */
bool server_take(Server *server, Request *request);
/* The reading half of server_take(), for a client whose packet has come. */
bool server_read_request(int client, Request *request);

/* Sends `error`, or else `text`. */
void server_reply(int client, const char *text, const GError *error);
