/* Getting the page in front of its reader: in a browser here, or through SSH. */
#pragma once

#include "tools/cli/invoker.h"

#include <stdint.h>

/* Whether $BROWSER names a browser, or the user sits at this machine's desktop. */
bool browser_is_at_hand(void);

/* Starts a browser, as `invoker` unless that is NULL, and does not wait for it. */
bool browser_open(const char *address, const Invoker *invoker, GError **error);

/* The `ssh -L` line for a reader who is elsewhere, or NULL for one at the desktop. To be freed. */
char *browser_tunnel_command(uint16_t port, const Invoker *invoker);
