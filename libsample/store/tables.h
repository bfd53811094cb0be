/*
 * The content of one sample file as a reader gives it. Things refer to each other by index into
 * the file's tables, and every index is valid. Entry 0 of each table stands for what damage took
 * away: it is named DAMAGED_NAME, so it needs no special care. Times are ns since the epoch, or 0
 * when unknown. Strings are untrusted.
 */
#pragma once

#include "libsample/store/header.h"
#include "libsample/store/sample.h"

#define DAMAGED_NAME "[damaged]"

enum {
	NO_FUNCTION = 0,
	NO_PARENT = 0,
	NO_WAKER = 0,
	ROOT_NODE = 1, /* the empty stack, in which every chain of parents ends; it has no frame */
};

/* A process or thread may be listed more than once. */
typedef struct {
	uint32_t pid;
	uint32_t exec_number;
	uint64_t start_time; /* CLOCK_MONOTONIC, in ns: with the two above, its identity */
	int64_t started, exited;
	uint32_t parent;	/* or NO_PARENT */
	const char *executable; /* these may be NULL */
	const char *arguments;
	const char *comm;
} StoredProcess;

typedef struct {
	uint32_t process;
	uint32_t tid;
	const char *comm;
	const char *cgroup; /* these are as a Thread's, and NULL when unknown */
	const char *user, *host_name;
} StoredThread;

typedef struct {
	uint32_t image;
	Function function;
} StoredFunction;

/* In IMAGE_RUNTIME, its offset minus its function's start is its source line, or 0 if unknown. */
typedef struct {
	uint64_t offset : 63;
	uint64_t is_return : 1;
	uint16_t image;
	uint8_t unnamed;   /* an UnnamedReason, if it has no function or that has no name */
	uint32_t function; /* or NO_FUNCTION */
} StoredFrame;

/*
 * A stack: `frame`, called from the stack `parent`. Parents come before their children, but for
 * entry 0, which is frame 0 under ROOT_NODE. Two nodes may spell the same stack.
 */
typedef struct {
	uint32_t parent;
	uint32_t frame;
} StoredNode;

typedef struct {
	int64_t time; /* the start of its slot of Header.resolution */
	uint64_t count;
	uint64_t weight;
	uint32_t thread;
	uint32_t cpu;
	uint32_t node;	/* ROOT_NODE for a sample without frames, whatever detail was asked */
	uint32_t frame; /* the leaf, but see READ_LEAVES; 0 for a sample without frames */
	uint16_t counter;
	uint8_t wait; /* a WaitReason */
	uint8_t cut;  /* a CutReason */
	/* Drawn to stand for others too, whose count and weight it has. Its variance is weight². */
	bool estimated;
	bool is_arc; /* no sample, but a call from the frame of the node's parent to `frame` */

	/* The rest is for waits, and is 0 in files of format version 1. */
	/*
	 * Its weight lies evenly over its slot and this many after it. Its count belongs to the
	 * last of those slots.
	 */
	uint32_t more_slots;
	/* The thread that ended the wait or, in a run queue, ran instead; else NO_WAKER. */
	uint32_t waker;
	uint32_t waker_node; /* that thread's stack; ROOT_NODE when unknown */
	uint32_t longest_ms; /* the whole length of the longest wait that it has a part of, or 0 */
} StoredRow;

/*
 * Splits a row that has slots both before `end` and from then on. The earlier slots move to `part`,
 * and the others stay in `row`. False, with nothing changed, for any other row.
 */
bool row_take_part(StoredRow *row, int64_t end, uint64_t resolution, StoredRow *part);

typedef struct {
	const char *key;
	const char *value;
} Fact;

typedef struct {
	const ImageInfo *images;
	const StoredProcess *processes;
	const StoredThread *threads;
	const StoredFunction *functions;
	const StoredFrame *frames;
	const StoredNode *nodes;
	size_t image_count, process_count, thread_count, function_count, frame_count, node_count;

	/* These have no special entry 0. They are clipped to the range, or lie in it. */
	const Fact *facts;
	const char *const *notes;
	const TimeRange *intervals; /* when sampling ran */
	const Loss *losses;
	const Gap *gaps;
	size_t fact_count, note_count, interval_count, loss_count, gap_count;
} Tables;

/* NULL, or `fallback`, when the file does not state it. */
const char *tables_fact(const Tables *tables, const char *key);
int64_t tables_number(const Tables *tables, const char *key, int64_t fallback);
