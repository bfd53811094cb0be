/*
 * The one model that every reader works on: the selected samples, summed into rows.
 *
 * Things refer to each other by their index in the profile's arrays. Strings are interned, so equal
 * strings of one profile are equal pointers, and live as long as it does. All of them are
 * untrusted.
 */
#pragma once

#include "libsample/store/tables.h"
#include "tools/profile/coverage.h"

#define NO_INDEX UINT32_MAX
#define UNKNOWN_NAME "[unknown]"
#define TRUNCATED_NAME "[truncated]"
#define HIDDEN_NAME "[hidden]"

/* What rows are told apart by. Whatever is not asked for is summed over, and costs no memory. */
typedef enum {
	DETAIL_STACKS = 1 << 0, /* without it, a stack is its leaf alone */
	DETAIL_ADDRESSES =
		1 << 1, /* without it, a function has one frame, and there are no lines */
	DETAIL_COMM = 1 << 2,
	DETAIL_EXECUTABLE = 1 << 3,
	DETAIL_PID = 1 << 4, /* with all that is known of the process, and its ancestors */
	DETAIL_TID = 1 << 5,
	DETAIL_CGROUP = 1 << 6,
	DETAIL_SERVICE = 1 << 28,
	DETAIL_USER = 1 << 29,
	DETAIL_CPU = 1 << 7,
	DETAIL_WAIT = 1 << 8, /* without it, every wait is WAIT_OTHER */
	DETAIL_RUN = 1 << 9,
	DETAIL_HOST = 1 << 10,
	/* For rows of blocked time alone: comm, tid and waker. Idle waits are marked, and stay. */
	DETAIL_WAITING_THREADS = 1 << 11,
	DETAIL_WITHOUT_CODE = 1 << 12, /* not even leaves: every stack is "[unknown]" */
	DETAIL_ALL_FRAMES = 1 << 13,  /* with no selection, load all frames, even those in no row */
	DETAIL_FIRST_EVENT = 1 << 14, /* runs that lack the first event are left out */
	DETAIL_INLINES = 1 << 15,     /* implies DETAIL_ADDRESSES, unless --no-inline is given */
	DETAIL_FOR_PEOPLE = 1 << 16,  /* an estimate will do, where an exact answer would be slow */
	DETAIL_EXACT = 1 << 17,	      /* a view must fail rather than take a subsample of its own */
	DETAIL_BY_VALUE =
		1 << 18, /* a format with one number for a stack gives no count of samples */
	DETAIL_WAKER = 1 << 24,
	/* Idle waits are marked. For people, or if their event is on request, they are left out. */
	DETAIL_IDLE_APART = 1 << 25,
	/* For live-bytes: each bucket has what was held at its end, so the rows do not add up. */
	DETAIL_EACH_LEVEL = 1 << 26,
	DETAIL_RESIDENTS = 1 << 27,
} DetailFlag;

/* How stacks are edited as they are read. The patterns are borrowed for the life of the profile. */
typedef struct {
	char *const *hide; /* for symbol_matches(), as are the next two */
	char *const *fold;
	/*
	 * If set, stacks keep only the frames that a tree rooted at this function shows, and the
	 * frame that their row is charged to.
	 */
	const char *root;
	bool root_callers; /* the tree is of its callers, and not of its callees */
	bool native;	   /* an interpreter's own native frames stay */
	bool inlined_self; /* self time goes to the innermost inlined call, and not to its holder */
} StackRules;

typedef struct {
	unsigned flags; /* DetailFlag */
	/* Time is kept when one of these is set. Buckets start at multiples of their length. */
	int64_t bucket_length; /* in ns */
	unsigned most_buckets; /* chooses the length if that is 0, and is otherwise a limit */
	/* Set by keys_grouping_detail(): stacks may be summed as they are read, instead of kept. */
	unsigned inclusive_keys;
	StackRules rules;
} Detail;

/*
 * Turns DETAIL_INLINES into DETAIL_ADDRESSES if `inlines` allows. It stays set only if it is the
 * sole reason to keep addresses, which cost time and cause debug info to be read.
 */
static inline Detail detail_with_inlines(Detail detail, bool inlines)
{
	if (!inlines || detail.flags & DETAIL_ADDRESSES)
		detail.flags &= ~DETAIL_INLINES;
	detail.flags |= detail.flags & DETAIL_INLINES ? DETAIL_ADDRESSES : 0;
	return detail;
}

typedef struct {
	uint64_t samples;
	uint64_t value; /* in the event's unit */
} Weight;

static inline void weight_add(Weight *sum, Weight weight)
{
	sum->samples += weight.samples;
	sum->value += weight.value;
}

typedef struct {
	const char *name;
	const char *unit;   /* "ns" for time */
	uint64_t period;    /* events per sample, or 0 */
	uint64_t frequency; /* samples per second, or 0 */
	uint64_t unit_mask;
	bool is_level;	  /* what was held at a moment, and not a sum over time */
	Weight total;	  /* of its rows */
	Weight unfocused; /* what only --focus or --ignore left out */
	Weight idle;	  /* of the idle waits that were left out */
	bool on_request;  /* it is always collected, but shown only when it is named */
} ProfileEvent;

typedef struct {
	ImageInfo info;
	const char *name;	/* the last part of the path */
	const char *build_id;	/* in hex, or NULL */
	const char *executable; /* of a process in which it had unnamed samples, or NULL */
} ProfileImage;

/* Code in no known function gets a function without name or size for each offset. */
typedef struct {
	uint32_t image;
	Function range; /* as recorded: print profile_function_name() */
} ProfileFunction;

typedef struct {
	uint32_t function;
	bool is_return;
	uint64_t offset; /* in the image; the function's start without DETAIL_ADDRESSES */
} ProfileFrame;

/* A stack is its leaf's node. Its parent is its caller, with a lower index, or NO_INDEX. */
typedef StoredNode ProfileNode;

/* In processes and threads, what is unknown or was not asked for is NULL, UNKNOWN_ID or 0. */
typedef struct {
	const char *host;
	const char *executable; /* a full path */
	const char *arguments;
	const char *comm;
	uint64_t start_time;
	uint32_t pid;
	uint32_t exec_number;
	uint32_t parent; /* a process with a lower index, or NO_INDEX */
} ProfileProcess;

/* The thread that ended a wait or, in a run queue, ran instead. */
typedef struct {
	const char *comm;
	const char *executable;
	uint32_t pid, tid;
	/* Chosen as for a wait, or NO_INDEX. It is this wide so that no padding follows. */
	uint64_t frame;
} ProfileWaker;

typedef struct {
	uint32_t process;
	uint32_t tid;
	const char *comm;
	const char *cgroup;
	const char *service, *user;
	/* An index in `wakers` plus one, or 0. It is this wide so that no padding follows. */
	uint64_t waker;
} ProfileThread;

/* Samples that agree in all that the detail keeps are one row. Rows are in no order. */
typedef struct {
	int64_t time; /* of its bucket, in ns since the epoch; 0 when unknown or not kept */
	uint32_t event;
	uint32_t thread;
	uint32_t stack; /* always a node: a sample without frames gets "[unknown]" */
	uint32_t cpu;	/* or UNKNOWN_ID */
	uint32_t run;	/* counts from 0, with DETAIL_RUN */
	uint8_t wait;	/* WaitReason */
	uint8_t cut;	/* CutReason, kept with DETAIL_STACKS */
	bool idle;	/* a wait for work, with DETAIL_IDLE_APART */
	bool woken;	/* another thread may have ended the wait; for intake_add(), and not kept */
	Weight weight;
	uint32_t longest_ms; /* the whole length of its longest wait, or 0 */
} ProfileRow;

/* One call, from a source that has no stacks. Arcs count in no total. */
typedef struct {
	uint32_t event;
	uint32_t thread;
	uint32_t cpu;
	uint32_t caller, callee; /* frames */
	Weight weight;
} ProfileArc;

/* What one process touched of new memory, beside the change in what it has resident. */
typedef struct {
	const char *host, *name;
	uint32_t pid;
	bool is_measured; /* else `change` is unknown */
	bool exited;	  /* the process has exited since `change` was measured */
	uint64_t touched;
	int64_t change;
} ProfileResident;

/* Where and how the samples were taken, by the newest file read. Unknown is NULL or 0. */
typedef struct {
	const char *source; /* for people: the session's directory, the archive or the server */
	const char *command;
	const char *selection; /* the flags that chose and edited the samples, where known */
	const char *host;
	const char *architecture;
	const char *kernel_release;
	const char *cpu_model;
	uint32_t cpu_mhz;
	uint32_t cpu_count;
	const char *unwinder; /* "mixed" when the runs differ */
	const char *unwinder_reason;
	const char *collector; /* as FACT_SOURCE: "record", "daemon" */
	const char *scope;     /* as FACT_SCOPE */
	const char *target;
	const char *exit_status;
	const char *other_events; /* those that are shown only when named, and were not: "a, b" */
	uint32_t format_version;
	uint64_t resolution; /* of the stored times, in ns */
} ProfileOrigin;

/* How far a profile's weights can be trusted. Event totals are exact unless stacks select. */
typedef struct {
	bool estimated; /* some rows are from a subsample, scaled up */
	double margin;	/* the widest 95% margin of any share, in points of an event's total */
	double samples_per_draw; /* how many samples a kept one stands for, by their variance */
	int64_t thinned_until;	 /* only summaries are left of the range before this; or 0 */
} Precision;

/* Read these freely. Only builder.h changes them, and that may move the arrays. */
typedef struct Profile {
	const ProfileEvent *events;
	const ProfileImage *images;
	const ProfileFunction *functions;
	const ProfileFrame *frames;
	const ProfileNode *nodes;
	const ProfileProcess *processes;
	const ProfileThread *threads;
	const ProfileWaker *wakers;
	const ProfileRow *rows;
	const ProfileArc *arcs;
	uint32_t event_count, image_count, function_count, frame_count, node_count;
	uint32_t process_count, thread_count, waker_count, row_count, arc_count;

	Detail detail;	    /* with the bucket_length that was chosen */
	int64_t start, end; /* of the time covered, in ns since the epoch; 0 when unknown */
	uint32_t run_count;
	ProfileOrigin origin;
	Coverage coverage;
	Precision precision;
	bool has_generated_names; /* in any frame, even one that was not loaded */
	unsigned marks_given;	  /* the FrameMarks that the rules gave to any function */
	GArray *gaps;		  /* of TimeRange, in order: when nothing was sampling */
	GArray *gap_causes;	  /* of Gap, oldest first: what the collector said that it missed */
	GArray *residents;   /* of ProfileResident, the most touched first, with DETAIL_RESIDENTS */
	const char *nearest; /* if nothing passed the selection, sentences on what would; or NULL */
	GPtrArray *remarks;  /* sentences that the collector stored, or that reading gave rise to */
	uint64_t losses[LOSS_REASON_COUNT];
	uint64_t cuts[CUT_REASON_COUNT]; /* selected samples, by why their stacks were cut */
	uint64_t file_count, file_bytes; /* of the sample files that were read */
	GPtrArray *damage;		 /* a sentence for each file that could not be read whole */

	struct ProfileTables *tables;
	struct SymbolCache *symbol_cache;
	struct InclusiveSums *inclusive_sums; /* the sums that stand in for stacks, or NULL */
} Profile;

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

static inline const ProfileFunction *profile_frame_function(const Profile *profile, uint32_t frame)
{
	return &profile->functions[profile->frames[frame].function];
}

static inline const ProfileImage *profile_frame_image(const Profile *profile, uint32_t frame)
{
	return &profile->images[profile_frame_function(profile, frame)->image];
}

/* The address that the ELF file gives to an offset; the offset itself where no segment holds it. */
uint64_t profile_image_address(const ProfileImage *image, uint64_t offset);

/* The kernel, a module or a BPF program. */
bool image_is_kernel(const ImageInfo *image);

/* The functions of a language such as Python, but not its runtime's stubs. */
bool image_is_script(const ImageInfo *image);

/* Points into `path`. NULL gives NULL. */
const char *path_last_part(const char *path);

/* "futex", "run queue" and so on; NULL for WAIT_NONE. */
const char *wait_reason_name(WaitReason wait);
