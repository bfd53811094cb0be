/* Burns CPU time in whichever function uses it. */
#pragma once

#include <time.h>

#define SPIN(milliseconds)                                                                     \
	for (clock_t end = clock() + (milliseconds) * (CLOCKS_PER_SEC / 1000); clock() < end;) \
		for (volatile int round = 0; round < 200000; round++)
