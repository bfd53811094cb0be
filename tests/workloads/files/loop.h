/* Generated code that counts its argument down, in a frame. */
#pragma once

#include <stdint.h>
#include <string.h>
#include <time.h>

#ifdef __aarch64__
static const uint32_t loop_code[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
				      0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#else
static const uint8_t loop_code[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
				     0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
#endif

static inline char *put_loop(char *address)
{
	memcpy(address, loop_code, sizeof loop_code);
	__builtin___clear_cache(address, address + sizeof loop_code);
	return address;
}

static inline __attribute__((always_inline)) void run_loop(const char *code, int milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		((void (*)(long))code)(1000000);
}
