/* The part of the daemon's status that its session, its settings and the kernel know. */
#pragma once

#include "daemon/service/live_session.h"
#include "daemon/service/status.h"

Status gather_status(const LiveSession *live, const Settings *settings);
