/*
 * Cuts off connections that take too long. libmicrohttpd times only silence, so a client that sends
 * a byte now and then could hold one for ever. Any thread may call these.
 */
#pragma once

#include <glib.h>

typedef struct Deadlines Deadlines;
typedef struct ConnectionDeadline ConnectionDeadline;

Deadlines *deadlines_new(void);
void deadlines_free(Deadlines *deadlines);

/*
 * Keeps a duplicate of the socket's descriptor. If it cannot, it shuts the socket down and gives
 * NULL.
 */
ConnectionDeadline *deadlines_add(Deadlines *deadlines, int socket, int seconds);
/* Sets the deadline to `seconds` from now, or to never for 0. */
void deadlines_move(Deadlines *deadlines, ConnectionDeadline *deadline, int seconds);
void deadlines_remove(Deadlines *deadlines, ConnectionDeadline *deadline);

/* Shuts down the sockets whose time has passed. */
void deadlines_enforce(Deadlines *deadlines);
