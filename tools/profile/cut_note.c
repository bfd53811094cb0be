#include "tools/profile/cut_note.h"

#include "tools/cli/amount.h"

/* A reason with this percentage of the cut stacks is given as the only one. */
#define NEARLY_ALL 95.0
#define NOTABLE_TRUNCATED_COUNT 3
#define NOTABLE_TRUNCATED_SHARE 0.01
#define NOTABLE_PERCENT 1.0

static const struct {
	const char *name;
	const char *cause;
	const char *advice; /* where it is the same for everyone who records with tally */
	bool is_limit;	    /* a limit was hit, which is reported however few stacks it cut */
} reasons[CUT_REASON_COUNT] = {
	[CUT_NONE] = { "none" },
	[CUT_UNKNOWN] = { "unknown" },
	[CUT_COPY_ENDED] = { "copy-ended", "they go on past the part that was copied" },
	[CUT_COPY_EMPTY] = { "copy-empty", "the kernel copied nothing of them" },
	[CUT_TOO_DEEP] = { "too-deep",
			   "they pass the limit on frames (1,536 unwound, 1,280 of a runtime, 2,048 stored)",
			   .is_limit = true },
	[CUT_NO_RULES] = { "no-rules", "the code has no unwind tables or frame pointers" },
	[CUT_BAD_RULE] = { "bad-rule", "an unwind rule could not be followed" },
	[CUT_NOT_MAPPED] = { "not-mapped", "they lead to an address with no known code" },
	[CUT_FILE_UNREADABLE] = { "file-unreadable", "a binary could not be read" },
	[CUT_FILE_SLOW] = { "file-slow", "a binary or /proc did not answer in time" },
	[CUT_POOL_FULL] = { "pool-full",
			    "the limit on samples that wait for their binaries was reached",
			    .is_limit = true },
	[CUT_MAPPINGS_LOST] = { "mappings-lost",
				"the kernel's buffer was full, and lost records of mappings" },
	[CUT_CODE_CHANGED] = { "code-changed", "code was replaced while it was being unwound" },
	[CUT_MAPPING_LIMIT] = { "mapping-limit",
				"a process passed the limit on code mappings (16,384, of which "
				"generated code may take 12,288)",
				.is_limit = true },
	[CUT_RING_FULL] = { "ring-full", "the kernel's buffer had no room for them" },
	[CUT_STACK_UNREADABLE] = { "stack-unreadable", "a page of the stack was not in memory" },
	[CUT_OTHER_STACK] = { "other-stack",
			      "their callers are on another stack than the copied one" },
	[CUT_HANDOVER_LOST] = { "handover-lost",
				"what the kernel's unwinder left was overwritten before it was read" },
	[CUT_CHAIN_ENDED] = { "chain-ended", "the chain of frame pointers stopped early" },
	[CUT_CHAIN_LIMIT] = { "chain-limit", "they pass the limit kernel.perf_event_max_stack",
			      "Root can raise it with sysctl.", true },
	[CUT_32_BIT] = { "32-bit", "32-bit programs are unwound by frame pointers alone",
			 "Build with -fno-omit-frame-pointer." },
	[CUT_REGISTERS_LATE] = { "registers-late",
				 "a precise sample's registers are from after its instruction",
				 "Leave out the event's modifier p." },
	[CUT_REGISTER_UNKNOWN] = { "register-unknown",
				   "an unwind rule needs a register that was not sampled" },
	[CUT_RUNTIME_FRAME] = { "runtime-frame",
				"a runtime's frame was half made, or could not be read" },
	[CUT_CALLER_UNSURE] = { "caller-unsure",
				"generated code may have been sampled without a frame, which hides its caller" },
	[CUT_VIRTUAL_THREAD] = { "virtual-thread",
				 "a virtual thread keeps its outer frames on the heap" },
	[CUT_WAIT_END_UNSEEN] = { "wait-end-unseen",
				  "the kernel did not tell when the wait ended" },
};

const char *cut_reason_name(CutReason reason)
{
	return reasons[reason].name;
}

CutReason cut_reason_commonest(const uint64_t *cuts)
{
	CutReason commonest = CUT_UNKNOWN;
	for (CutReason reason = CUT_UNKNOWN; reason < CUT_REASON_COUNT; reason++)
		if (cuts[reason] > cuts[commonest])
			commonest = reason;
	return commonest;
}

static const char *advise_against_copies(const Coverage *coverage, CutReason reason)
{
	if (coverage->imported)
		return reason == CUT_COPY_ENDED
			       ? "perf copies the most with --call-graph dwarf,65528."
			       : NULL;
	if (!coverage->stack_copies)
		return NULL;
	return coverage_is_unprivileged(coverage)
		       ? "With sudo they can be unwound in the kernel, with no copy."
		       : "--unwinder=bpf needs no copy; tally check says if it works here.";
}

static const char *advise(const Coverage *coverage, CutReason reason, bool has_image)
{
	switch (reason) {
	case CUT_COPY_ENDED:
	case CUT_OTHER_STACK:
		return advise_against_copies(coverage, reason);
	case CUT_NO_RULES:
		return has_image ? coverage->truncated_hint : NULL;
	case CUT_CHAIN_ENDED:
		return coverage->imported || coverage->frame_pointers
			       ? "Record with --call-graph=dwarf."
			       : NULL;
	case CUT_POOL_FULL:
	case CUT_RING_FULL:
	case CUT_HANDOVER_LOST:
	case CUT_MAPPINGS_LOST:
		if (coverage->of_waits)
			return NULL;
		return coverage->by_period ? "A higher -c leaves more room."
					   : "A lower -F leaves more room.";
	default:
		return reasons[reason].advice;
	}
}

bool coverage_has_notable_truncation(const Coverage *coverage)
{
	return coverage->truncated >= NOTABLE_TRUNCATED_COUNT &&
	       coverage->truncated >= NOTABLE_TRUNCATED_SHARE * coverage->samples;
}

static void describe_commonest(NoteList *notes, const Coverage *coverage, CutReason reason)
{
	double percent = percent_of(coverage->truncated, coverage->samples);
	g_autoptr(GString) note = g_string_new(NULL);
	g_string_printf(note, "%.1f%% of the stacks are truncated", percent);
	if (coverage->truncated_in)
		g_string_append_printf(note, ", most often in %s", coverage->truncated_in);
	double share = percent_of(coverage->cuts[reason], coverage->truncated);
	if (!reasons[reason].cause)
		g_string_append(note, ": their outer callers are missing");
	else if (share >= NEARLY_ALL)
		g_string_append_printf(note, ": %s", reasons[reason].cause);
	else
		g_string_append_printf(note, ". For %.0f%% of them, %s", share,
				       reasons[reason].cause);
	note_list_add(notes, percent, "%s. %s", note->str, advise(coverage, reason, true) ?: "");
}

void cut_notes_add(NoteList *notes, const Coverage *coverage)
{
	bool is_notable = coverage_has_notable_truncation(coverage);
	CutReason told = is_notable ? cut_reason_commonest(coverage->cuts) : CUT_NONE;
	if (is_notable)
		describe_commonest(notes, coverage, told);
	for (CutReason reason = CUT_UNKNOWN + 1; reason < CUT_REASON_COUNT; reason++) {
		uint64_t count = coverage->cuts[reason];
		double percent = percent_of(count, coverage->samples);
		if (count && reason != told &&
		    (reasons[reason].is_limit || (is_notable && percent >= NOTABLE_PERCENT)))
			note_list_add(notes, percent, "%s %s cut short: %s. %s",
				      amount_count(count).text,
				      count == 1 ? "stack was" : "stacks were",
				      reasons[reason].cause, advise(coverage, reason, false) ?: "");
	}
}
