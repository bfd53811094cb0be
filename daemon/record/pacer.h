/* The recorder's side of a Pace: it lets the preloaded library go on as its marks are read. */
#pragma once

#include "daemon/alloc/protocol.h"

#include <glib.h>
#include <stdbool.h>

typedef struct Pacer Pacer;

/* Processes of `user` may join it. */
Pacer *pacer_new(uid_t user, GError **error);
/* Processes that are still running no longer wait for the recorder. */
void pacer_free(Pacer *pacer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pacer, pacer_free)

/* The value for PACE_VARIABLE, to be freed. */
char *pacer_address(const Pacer *pacer);

void pacer_start(Pacer *pacer, const uint32_t room[WATCH_COUNT]);
void pacer_stop(Pacer *pacer);

/* Call these around each reading of the rings. Skip the second to keep the processes waiting. */
void pacer_begin_reading(Pacer *pacer);
void pacer_end_reading(Pacer *pacer);
