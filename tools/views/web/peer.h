/* The other end of a TCP connection over IPv4's loopback. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Finds the user who owns the socket at the other end. False if the kernel does not say. */
bool peer_find_owner(int connection, uid_t *owner);

bool peer_has_left(int connection);
