/* How to get from a frame to its caller's, in the form that both unwinders read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
	RULE_UNKNOWN,	    /* the CFI is damaged or could not be read */
	RULE_FRAME_POINTER, /* there is no CFI; offsets, if any, are for a leaf without a frame */
	RULE_END,	    /* the thread's entry */
	RULE_OFFSETS,	    /* the CFA is a register plus an offset, and saves lie beside it */
	RULE_GO,	    /* Go's frame pointer; offsets, if any, are for a leaf without one */
	RULE_SIGNAL,	    /* the kernel's signal frame is at the stack pointer */
	RULE_GENERAL,	    /* anything else; `cfa_offset` is where the page has its FrameRow */
	RULE_NONE,	    /* there is no CFI, and the code keeps no frame pointer */
} RuleKind;

enum {
	/* The CFA is the word at register + offset, plus `cfa_addend`. */
	RULE_INDIRECT = 1 << 0,
	/* Saves, but for the return address, count from the frame pointer + 16, not the CFA. */
	RULE_REALIGNED = 1 << 1,
	/* A save below the stack pointer is live. Otherwise it has been popped already. */
	RULE_RED_ZONE = 1 << 2,
	/* The function with which the C library starts a thread. It keeps no frame pointer. */
	RULE_STARTS_THREAD = 1 << 3,
	/* Go entered it from a signal handler, so it returns to just where its caller was. */
	RULE_PREEMPTS = 1 << 4,
	/*
	 * These two say that no call ends at this byte, so a return to the next one was planted by
	 * whoever made the stack, as for a fiber. With the first, a function starts there, which is
	 * no frame of this stack.
	 */
	RULE_BEFORE_FUNCTION = 1 << 5,
	/*
	 * With the second, a stub starts there that only ends such a stack, and is shown as its
	 * root.
	 */
	RULE_BEFORE_STUB = 1 << 6,
	/* The code may have no frame here, so that the frame pointer leads past its caller. */
	RULE_MAY_SKIP_CALLER = 1 << 7,
};

enum {
	SLOT_RETURN_ADDRESS,
	SLOT_FRAME_POINTER,
	RULE_MAX_SLOTS = 12 /* the rest are the other registers that a callee preserves */
};

typedef struct {
	int32_t cfa_offset;
	uint8_t kind;
	uint8_t flags;
	uint8_t cfa_register;
	int8_t cfa_addend;
	int16_t saved[RULE_MAX_SLOTS]; /* in words from the CFA; 0 when still in its register */
} Rule;

enum {
	RULE_PAGE_BITS = 16,
	RULE_PAGE_SIZE = 1 << RULE_PAGE_BITS,
	RULE_BUCKET_BITS = 8,
	RULE_PAGE_BUCKETS = RULE_PAGE_SIZE >> RULE_BUCKET_BITS,
};

/* A rule holds from `start` to the start of the next row. */
typedef struct {
	uint16_t start;
	uint16_t rule;
} RuleRow;

/* The rules for 64 KiB of a file: this header, the rows, the rules, and encoded general rules. */
typedef struct {
	uint32_t size;	/* in bytes, with all that follows this header */
	uint32_t rules; /* the offset of the array of Rule, from the start of the page */
	/*
	 * The row in force at the first byte of each 256, and then the last row. A search starts
	 * here because the CPU's caches are cold in an interrupt, and a search of all rows would
	 * miss often.
	 */
	uint16_t buckets[RULE_PAGE_BUCKETS + 2];
	RuleRow rows[];
} RulePage;

static inline uint64_t rule_page_number(uint64_t file_offset)
{
	return file_offset >> RULE_PAGE_BITS;
}

static inline const Rule *rule_page_find(const RulePage *page, uint64_t file_offset)
{
	uint16_t offset = file_offset % RULE_PAGE_SIZE;
	uint32_t row = page->buckets[offset >> RULE_BUCKET_BITS];
	uint32_t last = page->buckets[(offset >> RULE_BUCKET_BITS) + 1];
	while (row < last && page->rows[row + 1].start <= offset)
		row++;
	return (const Rule *)((const char *)page + page->rules) + page->rows[row].rule;
}

/*
 * A page of text carries machine code, for late_registers.h, and has no rules. In place of rows it
 * has a little of the file itself, with enough of what follows for any instruction that starts in
 * it.
 */
enum {
	RULE_TEXT_SIZE = 4096,
	RULE_TEXT_OVERLAP = 16,
};
#define RULE_TEXT_FLAG ((uint64_t)1 << 62)

static inline uint64_t rule_text_number(uint64_t file_offset)
{
	return RULE_TEXT_FLAG | file_offset / RULE_TEXT_SIZE;
}

/* The bytes from `file_offset` on. There may be none. */
static inline const uint8_t *rule_text_at(const RulePage *page, uint64_t file_offset, size_t *size)
{
	size_t skip = sizeof *page + file_offset % RULE_TEXT_SIZE;
	*size = skip < page->size ? page->size - skip : 0;
	return (const uint8_t *)page + (*size ? skip : 0);
}
