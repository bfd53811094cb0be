/* What the BPF program and user space share, and what the program reports. */
#pragma once

#include "daemon/runtimes/trace.h"
#include "daemon/unwind/arena.h"
#include "daemon/unwind/leaf.h"

/* An executable mapping. Rules are keyed by image, so that all processes share them. */
typedef struct {
	uint64_t start, end;
	uint64_t offset; /* in the image, of `start` */
	uint64_t image;	 /* below 2^32 */
} CodeRange;

enum {
	IMAGE_NOT_OPENED, /* it has no pages, so a walk that gets there misses */
	IMAGE_WITHOUT_RULES,
	IMAGE_RUNTIME_STUBS,
	FIRST_IMAGE
};

/* The code of one process. Its position in the arena is the generation of those mappings. */
typedef struct {
	uint64_t count;
	uint64_t process_generation; /* the process's generation that user space made it from */
	uint64_t unused[2];
	CodeRange ranges[]; /* in order of address */
} CodeMap;

enum {
	CODE_MAP_BITS = 14, /* a CodeMap has at most 2^14 ranges */
	/* Pages further into a file than this allows are never found. */
	PAGE_NUMBER_BITS = 31,
};

/* The keys in the arena of a process's CodeMap, and of a RulePage. */
static inline uint64_t key_of_process(uint32_t kernel_pid)
{
	return (uint64_t)1 << 63 | kernel_pid;
}

static inline uint64_t key_of_page(uint64_t image, uint64_t file_offset)
{
	uint64_t number = rule_page_number(file_offset);
	return number >> PAGE_NUMBER_BITS ? 1 : image << PAGE_NUMBER_BITS | number;
}

enum {
	SPILL_RING_CHUNKS = 512,
	SPILL_MAX_CHUNKS = 128,
	STACK_TOP_BITS = 11,
};

typedef struct {
	uint64_t by_frame_pointers; /* walk by frame pointers, and not by rules */
	uint64_t quiet_time;	    /* the least time between two rings of the doorbell, in ns */
	/* The time, and `spill_head`, when the doorbell last rang. */
	uint64_t rung_at, rung_at_spill;
	uint64_t run_time; /* how long the programs have run, in ns, by their own estimate */
	TraceKeys trace_keys;
	/*
	 * A spill is a copy of a stack that the program could not finish. `spills` is a ring, in
	 * which new ones overwrite the oldest, read or not. Head and tail count chunks.
	 */
	uint64_t spill_head;
	uint64_t spill_tail; /* the end of the spill that user space read last */
	/*
	 * Where each thread's stack ends, by a hash of the thread. A wrong entry can only cut a
	 * spill short.
	 */
	uint64_t stack_tops[1 << STACK_TOP_BITS];
	Arena arena __attribute__((aligned(64)));
	uint8_t spills[SPILL_RING_CHUNKS][STACK_CHUNK];
} SharedMemory;

typedef enum {
	KERNEL_WALK_WHOLE,
	KERNEL_WALK_TRUNCATED,
	KERNEL_WALK_MISSED,  /* it lacked a mapping or a page, or met a general rule */
	KERNEL_WALK_CHAINED, /* by frame pointers alone, which is for user space to judge */
} KernelWalkOutcome;

/* Where a walk stopped. Its program counter is not among the frames. */
typedef struct {
	Registers registers;
	uint64_t spill_position; /* of the stack, from the start of the stack pointer's chunk */
	uint64_t spill_chunks;
	uint64_t spill_holes[SPILL_MAX_CHUNKS / 64]; /* a bit for each unreadable chunk */
	uint32_t cut, may_lack_caller;		     /* as in a Walk */
} KernelMiss;

/* Written to the ring just before the sample that it belongs to. */
typedef struct {
	uint64_t generation;	     /* 0 when there was no code map */
	uint64_t process_generation; /* that map's, which may be evicted before this is read */
	uint32_t kernel_pid;	     /* in the first pid namespace */
	uint8_t outcome;
	uint8_t cut; /* a CutReason, if it is truncated, or chained and found not to be whole */
	uint16_t depth;
	union {
		/* The leaf first. After a miss, a KernelMiss follows the last. */
		UserFrame frames[WALK_MAX_FRAMES + sizeof(KernelMiss) / sizeof(UserFrame) + 1];
		uint64_t chain[WALK_MAX_FRAMES];
	};
} KernelWalk;

enum {
	RULE_CACHE_BITS = 10
};

typedef struct {
	uint64_t address, generation;
	Rule rule;
} __attribute__((aligned(64))) CachedRule;

/* The chunk of the stack that was read last. One read costs as much as ten steps. */
typedef struct Memory {
	uint64_t start;
	uint64_t failed; /* a read of this walk found no page */
	uint8_t bytes[STACK_CHUNK] __attribute__((aligned(64)));
} StackWindow;

/* What a walk does at a frame without CFI, which may start a Stretch. */
typedef enum {
	STRETCHES_NONE,
	STRETCHES_UNTRACED, /* it pauses, so that the runtime's walk can find the stretches */
	STRETCHES_WANTED,   /* it has paused */
	STRETCHES_TRACED,
} StretchState;

/*
 * One for each CPU: the kernel never runs two of these programs on a CPU at once. Small members
 * come first, within the reach of one instruction's offset.
 */
typedef struct {
	KernelMiss miss;    /* its registers are those of the walk */
	uint64_t stretches; /* a StretchState */
	LeafSearch leaf;
	KernelWalk walk;
	StackWindow window;
	CachedRule cache[1 << RULE_CACHE_BITS];
} Workspace;
