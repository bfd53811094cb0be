/* What a session's header says of this machine. */
#pragma once

#include "libsample/store/header.h"

/* A copy of `header` with the machine's facts filled in. */
Header *host_describe(const Header *header);

/* The speed of the first CPU, or 0 if the kernel does not say. */
uint32_t host_cpu_mhz(void);
