/* The part of the daemon's status that its recorder, its settings and the kernel know. */
#pragma once

#include "daemon/record/recorder.h"
#include "daemon/service/status.h"

Status vitals_of(Recorder *recorder, const Settings *settings);
