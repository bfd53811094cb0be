/*
 * Rules for arm64's vDSO, which has no CFI, and whose hot functions keep no frame pointer either.
 * They come from following its instructions.
 */
#pragma once

#include "daemon/unwind/stubs.h"

/* Visits nothing but the return from a signal handler if the code is not as simple as expected. */
void arm64_vdso_visit(const uint8_t *code, size_t size, uint64_t address, StubVisitor *visit,
		      void *context);
