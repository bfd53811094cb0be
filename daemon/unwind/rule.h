/* How to get from a frame to its caller's, in the form that both unwinders read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	RULE_PAGE_BITS = 16
};

/* The rules for 64 KiB of a file. */
typedef struct {
	uint32_t size; /* in bytes, with all that follows this header */
} RulePage;

static inline uint64_t rule_page_number(uint64_t file_offset)
{
	return file_offset >> RULE_PAGE_BITS;
}
