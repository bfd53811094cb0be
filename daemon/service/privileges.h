/* Gives up, for good, every capability that the running daemon does not need. */
#pragma once

#include "libsample/store/header.h"

/* Call it before any thread is started: capabilities belong to a thread. */
bool privileges_drop(const Header *header, const char *directory, GError **error);
