/* An event that the kernel can count, as an immutable value, and the lists that users write. */
#pragma once

#include "libevents/cpus.h"

#include <linux/perf_event.h>

typedef struct TallyEvent TallyEvent;

/* What an event is. The library owns this struct, and may add members at its end. */
typedef struct {
	const char *name;  /* parses back to an equal event: "cycles:u", "CPU_CLK_UNHALTED:90000" */
	const char *label; /* the same without a period or a frequency, for people */
	const char *unit;  /* of count x scale: "ns", "Joules"; "" when it counts occurrences */
	double scale;
	const char *pmu;       /* as named in sysfs: "software", "cpu", "tracepoint" */
	const TallyCpus *cpus; /* where its PMU counts; NULL for everywhere */
	uint32_t type;
	uint64_t config;
	uint64_t period;    /* 0 unless the text gave one */
	uint64_t frequency; /* likewise, in Hz */
	uint64_t unit_mask; /* 0 when it has none */
	bool user, kernel, hypervisor;
	bool levels_given; /* the text chose those three, so do not narrow them to get permission */
	bool hardware;	   /* it needs one of the CPU's own counters */
	bool inheritable;  /* new threads and processes can get copies of it; not so for uprobes */
} TallyEventInfo;

/* Finds the file offset of a function, for "uprobe:FILE:SYMBOL". Fills in `error` if it cannot. */
typedef bool TallySymbolResolver(void *context, const char *path, const char *symbol,
				 uint64_t *offset, TallyError *error);

typedef struct {
	size_t size;
	TallySymbolResolver *resolve_symbol;
	void *resolver_context;
	const char *sysfs; /* in place of "/sys" */
} TallyParseOptions;

/* One event, exactly as written. `options` may be NULL. */
TALLY_API TallyEvent *tally_event_parse(const char *text, const TallyParseOptions *options,
					TallyError *error);
TALLY_API void tally_event_free(TallyEvent *event);

TALLY_API const TallyEventInfo *tally_event_info(const TallyEvent *event);
/* Events are equal when they ask the kernel for the same thing, however they were spelled. */
TALLY_API bool tally_event_equal(const TallyEvent *a, const TallyEvent *b);
TALLY_API uint64_t tally_event_hash(const TallyEvent *event);

/* Each sets the perf_event_attr flag of the same name: see perf_event_open(2). */
enum {
	TALLY_DISABLED = 1 << 0,
	TALLY_INHERIT = 1 << 1,
	TALLY_PINNED = 1 << 2,
	TALLY_EXCLUSIVE = 1 << 3,
	TALLY_EXCLUDE_USER = 1 << 4,
	TALLY_EXCLUDE_KERNEL = 1 << 5,
	TALLY_EXCLUDE_HV = 1 << 6,
	TALLY_EXCLUDE_IDLE = 1 << 7,
	TALLY_MMAP = 1 << 8,
	TALLY_COMM = 1 << 9,
	TALLY_INHERIT_STAT = 1 << 10,
	TALLY_ENABLE_ON_EXEC = 1 << 11,
	TALLY_TASK = 1 << 12,
	TALLY_WATERMARK = 1 << 13,
	TALLY_MMAP_DATA = 1 << 14,
	TALLY_SAMPLE_ID_ALL = 1 << 15,
	TALLY_EXCLUDE_HOST = 1 << 16,
	TALLY_EXCLUDE_GUEST = 1 << 17,
	TALLY_EXCLUDE_CALLCHAIN_KERNEL = 1 << 18,
	TALLY_EXCLUDE_CALLCHAIN_USER = 1 << 19,
	TALLY_MMAP2 = 1 << 20,
	TALLY_COMM_EXEC = 1 << 21,
	TALLY_CONTEXT_SWITCH = 1 << 22,
	TALLY_NAMESPACES = 1 << 23,
	TALLY_KSYMBOL = 1 << 24,
	TALLY_BPF_EVENT = 1 << 25,
	TALLY_CGROUP = 1 << 26,
	TALLY_TEXT_POKE = 1 << 27,
	TALLY_BUILD_ID = 1 << 28,
	TALLY_INHERIT_THREAD = 1 << 29,
	TALLY_REMOVE_ON_EXEC = 1 << 30,
};

/*
 * Fills in all `size` bytes of `attr`, which you may then change. A uprobe's attr points into the
 * event, so keep the event for as long as counters may be opened from it. TALLY_INHERIT is left
 * out for an event that is not inheritable.
 */
TALLY_API void tally_event_attr(const TallyEvent *event, uint64_t flags,
				struct perf_event_attr *attr, size_t size);

/* Events in the order written, with their groups. */
typedef struct TallyEventList TallyEventList;

/* NULL if out of memory. */
TALLY_API TallyEventList *tally_event_list_new(void);
TALLY_API void tally_event_list_free(TallyEventList *list);

/*
 * Appends "a,b,{c,d}:u", or nothing if any of it is wrong. Where the CPU has two kinds of core, a
 * generic hardware event, or a group that holds one, is appended once for each kind.
 */
TALLY_API bool tally_event_list_parse(TallyEventList *list, const char *text,
				      const TallyParseOptions *options, TallyError *error);

TALLY_API size_t tally_event_list_count(const TallyEventList *list);
TALLY_API const TallyEvent *tally_event_list_get(const TallyEventList *list, size_t index);
/* The index of the first event of its group: its own, if it is first or is in no group. */
TALLY_API size_t tally_event_list_leader(const TallyEventList *list, size_t index);
