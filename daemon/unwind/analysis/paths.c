#include "daemon/unwind/analysis/paths.h"

#include <string.h>

enum {
	/* Real code takes under 4 steps for each line. Once the steps run out, all trials fail. */
	STEPS_PER_LINE = 32,
	MAX_CALLS_IN_A_ROW = 1024,
};

typedef struct {
	uint32_t line, state;
} Visit;

struct Paths {
	Decoded *decoded;
	FunctionLookup lookup;
	GArray *visits;	 /* in the order in which the lines were reached */
	GArray *states;	 /* of FrameState; successive visits with equal frames share one */
	uint32_t *ranks; /* by line: its place among the visits, from 1; 0 if not reached */
	bool *is_tested; /* by line: whether a function could start there */
	bool *returns;	 /* by line: it starts a function that was confirmed */
	/* Addresses of callees whose call is the last in a function. */
	GHashTable *noreturn_callees;
	size_t steps_left;
	uint32_t depth;
};

/* One guess at the frame of a line, with all that was found by following it. */
typedef struct {
	uint32_t first_visit, first_state;
	bool is_lenient;   /* the caller's registers may be overwritten */
	bool is_strict;	   /* each call must be as the ABI says */
	bool follows_call; /* it starts after a call that kept to the ABI, so it has a frame */

	bool is_refuted;
	/* The lowest rank of a line that it reached with the same frame; 0 once it returns. */
	uint32_t agrees_with;
	bool has_good_call;
	/*
	 * It makes a call that breaks the ABI, or jumps out of the decoded code with a frame. The
	 * cold part of a function may do either.
	 */
	bool looks_like_cold_part;
} Trial;

static void *callee_of(const Decoded *decoded, uint32_t line)
{
	const Operation *operation = &decoded->lines[line].operation;
	uint64_t address = decoded_address_of(decoded, line) + operation->target;
	return operation->is_indirect ? NULL : GSIZE_TO_POINTER(address);
}

static void note_last_call(Paths *paths, uint32_t line)
{
	if (callee_of(paths->decoded, line))
		g_hash_table_add(paths->noreturn_callees, callee_of(paths->decoded, line));
}

static void find_last_calls(Paths *paths)
{
	const Decoded *decoded = paths->decoded;
	for (uint32_t line = 0; line < decoded->count; line++) {
		if (decoded->lines[line].operation.flow != GOES_TO_CALLEE)
			continue;
		uint32_t next = decoded_skip_padding(decoded, line + 1);
		if (next < decoded->count && decoded->lines[next].is_entry)
			note_last_call(paths, line);
	}
}

Paths *paths_new(Decoded *decoded, const FunctionLookup *lookup)
{
	Paths *paths = g_new(Paths, 1);
	*paths = (Paths){ .decoded = decoded,
			  .lookup = *lookup,
			  .visits = g_array_new(false, false, sizeof(Visit)),
			  .states = g_array_new(false, false, sizeof(FrameState)),
			  .ranks = g_new0(uint32_t, decoded->count),
			  .is_tested = g_new0(bool, decoded->count),
			  .returns = g_new0(bool, decoded->count),
			  .noreturn_callees = g_hash_table_new(NULL, NULL),
			  .steps_left = (size_t)decoded->count * STEPS_PER_LINE };
	find_last_calls(paths);
	return paths;
}

void paths_free(Paths *paths)
{
	g_array_unref(paths->visits);
	g_array_unref(paths->states);
	g_hash_table_unref(paths->noreturn_callees);
	g_free(paths->returns);
	g_free(paths->ranks);
	g_free(paths->is_tested);
	g_free(paths);
}

const FrameState *paths_state(const Paths *paths, uint32_t line)
{
	if (!paths->ranks[line])
		return NULL;
	Visit visit = g_array_index(paths->visits, Visit, paths->ranks[line] - 1);
	return &g_array_index(paths->states, FrameState, visit.state);
}

static bool is_confirmed(const Trial *trial)
{
	return !trial->is_refuted && trial->agrees_with <= trial->first_visit;
}

static bool is_like_function(const Trial *trial)
{
	return is_confirmed(trial) ||
	       (!trial->is_refuted && trial->has_good_call && !trial->looks_like_cold_part);
}

static void undo(Paths *paths, const Trial *trial)
{
	for (uint32_t i = trial->first_visit; i < paths->visits->len; i++)
		paths->ranks[g_array_index(paths->visits, Visit, i).line] = 0;
	g_array_set_size(paths->visits, trial->first_visit);
	g_array_set_size(paths->states, trial->first_state);
}

static void visit(Paths *paths, uint32_t line, const FrameState *state)
{
	GArray *states = paths->states;
	if (!states->len ||
	    memcmp(&g_array_index(states, FrameState, states->len - 1), state, sizeof *state) != 0)
		g_array_append_vals(states, state, 1);
	g_array_append_vals(paths->visits, &(Visit){ line, states->len - 1 }, 1);
	paths->ranks[line] = paths->visits->len;
}

/* Judges a path that leaves the function, by a return or by a jump to another function. */
static void leave(const Paths *paths, Trial *trial, const FrameState *state)
{
	if (frame_state_is_at_entry(state, paths->decoded->machine))
		trial->agrees_with = 0;
	else if (state->kind == FRAME_KNOWN)
		trial->is_refuted = true;
}

static void reach(Paths *paths, Trial *trial, uint32_t line, const FrameState *state)
{
	if (line >= paths->decoded->count)
		return;
	const FrameState *known = paths_state(paths, line);
	if (paths->decoded->lines[line].is_entry)
		leave(paths, trial, state);
	else if (!known)
		visit(paths, line, state);
	else if (!frame_states_agree(known, state))
		trial->is_refuted = true;
	else if (state->kind == FRAME_KNOWN)
		trial->agrees_with = MIN(trial->agrees_with, paths->ranks[line]);
}

static void jump(Paths *paths, Trial *trial, uint32_t from, const FrameState *state)
{
	const Decoded *decoded = paths->decoded;
	const DecodedLine *line = &decoded->lines[from];
	uint64_t address = decoded_address_of(decoded, from) + line->operation.target;
	bool is_direct = !line->operation.is_indirect;
	if (line->target != NO_LINE)
		reach(paths, trial, line->target, state);
	else if (is_direct && address - decoded->address < decoded->size)
		trial->is_refuted = true;
	else if ((trial->follows_call && frame_state_is_at_entry(state, decoded->machine)) ||
		 (is_direct && paths->lookup.is_function(paths->lookup.context, address)))
		leave(paths, trial, state);
	else if (is_direct && !frame_state_is_at_entry(state, decoded->machine))
		trial->looks_like_cold_part = true;
}

static void step_over(Paths *paths, Trial *trial, uint32_t index)
{
	uint16_t machine = paths->decoded->machine;
	Visit from = g_array_index(paths->visits, Visit, index);
	const Operation *operation = &paths->decoded->lines[from.line].operation;
	FrameState state = g_array_index(paths->states, FrameState, from.state);
	bool was_known = state.kind == FRAME_KNOWN;
	if (operation->flow == GOES_TO_CALLEE && (was_known || state.kind == FRAME_ROOT)) {
		bool is_good = !was_known || frame_state_may_call(&state);
		trial->has_good_call |= is_good;
		trial->looks_like_cold_part |= !is_good;
		trial->is_refuted |= !is_good && trial->is_strict;
	}
	trial->is_refuted |= !frame_state_apply(&state, machine, operation) && !trial->is_lenient;

	if (state.kind == FRAME_ROOT) {
		g_array_index(paths->visits, Visit, index).state = paths->states->len;
		g_array_append_val(paths->states, state);
		trial->is_refuted |= operation->flow == GOES_TO_CALLER;
		if (operation->flow == GOES_TO_KERNEL) /* to exit */
			return;
	} else if (state.kind != FRAME_KNOWN) {
		trial->is_refuted |=
			state.kind == FRAME_POPPED && !state.after_kernel && !trial->is_lenient;
		/* This may begin another frame, which frame pointers can follow. */
		if (operation_sets_frame_pointer(operation, machine))
			return;
	}
	if (operation->flow == GOES_TO_CALLER)
		leave(paths, trial, &state);
	if (operation->flow == GOES_TO_TARGET || operation->flow == GOES_EITHER_WAY)
		jump(paths, trial, from.line, &state);
	if (operation_runs_on(operation))
		reach(paths, trial, from.line + 1, &state);
}

static void follow(Paths *paths, Trial *trial, uint32_t line, const FrameState *state);

/*
 * Tests whether a function could start at a line that follows a call, which then never returns. If
 * one could, the line is marked as an entry.
 */
static bool finds_function(Paths *paths, uint32_t line)
{
	if (paths->is_tested[line] || paths->ranks[line])
		return false;
	paths->is_tested[line] = true;
	Trial trial = { .is_strict = true };
	FrameState entry = frame_state_at_entry(paths->decoded->machine);
	follow(paths, &trial, line, &entry);
	undo(paths, &trial);
	return paths->decoded->lines[line].is_entry = is_like_function(&trial);
}

static void adopt(Trial *trial, const Trial *after_call)
{
	trial->agrees_with = MIN(trial->agrees_with, after_call->agrees_with);
	trial->has_good_call |= after_call->has_good_call;
	trial->looks_like_cold_part |= after_call->looks_like_cold_part;
}

/*
 * Whether to believe that a call returns, though nothing after it confirms that. Later calls that
 * suit this frame would not suit a function that started there. Code that something else jumps to
 * is left for that jump to reach.
 */
static bool is_plausible(const Paths *paths, const Trial *after_call, uint32_t call, uint32_t next)
{
	uint32_t jumper = paths->decoded->lines[next].jumper;
	return !after_call->is_refuted && after_call->has_good_call &&
	       !after_call->looks_like_cold_part && (jumper == NO_LINE || paths->ranks[jumper]) &&
	       !g_hash_table_contains(paths->noreturn_callees, callee_of(paths->decoded, call));
}

/* Supposes that the call at `line` returns. False if that fails and nothing explains why. */
static bool follow_return(Paths *paths, Trial *trial, uint32_t line)
{
	const Decoded *decoded = paths->decoded;
	FrameState state = *paths_state(paths, line);
	Trial after_call = { .is_strict = trial->is_strict,
			     .follows_call = frame_state_may_call(&state) };
	frame_state_apply(&state, decoded->machine, &decoded->lines[line].operation);
	uint32_t next = decoded_skip_padding(decoded, line + 1);
	if (next == decoded->count || decoded->lines[next].is_entry ||
	    (state.kind != FRAME_KNOWN && state.kind != FRAME_ROOT))
		return true;
	const FrameState *known = paths_state(paths, next);
	if (known && !frame_states_agree(known, &state))
		return true;
	if (paths->ranks[line + 1]) {
		if (after_call.follows_call)
			reach(paths, trial, line + 1, &state);
		return true;
	}

	follow(paths, &after_call, line + 1, &state);
	if (is_confirmed(&after_call) || is_plausible(paths, &after_call, line, next)) {
		/* With an empty frame, the next function would have fitted as well. */
		uint32_t callee = decoded->lines[line].target;
		if (!frame_state_is_at_entry(&state, decoded->machine) ||
		    (callee != NO_LINE && paths->returns[callee]))
			adopt(trial, &after_call);
		return true;
	}
	undo(paths, &after_call);
	if (finds_function(paths, next)) {
		note_last_call(paths, line);
		return true;
	}
	return !after_call.is_refuted ||
	       g_hash_table_contains(paths->noreturn_callees, callee_of(decoded, line));
}

static void follow(Paths *paths, Trial *trial, uint32_t line, const FrameState *state)
{
	trial->first_visit = paths->visits->len;
	trial->first_state = paths->states->len;
	trial->agrees_with = UINT32_MAX;
	trial->is_refuted = paths->depth == MAX_CALLS_IN_A_ROW;
	visit(paths, line, state);
	for (uint32_t i = trial->first_visit; i < paths->visits->len && !trial->is_refuted; i++) {
		trial->is_refuted = !paths->steps_left;
		paths->steps_left -= !trial->is_refuted;
		step_over(paths, trial, i);
	}

	bool is_explained = true;
	paths->depth++;
	for (uint32_t i = trial->first_visit, end = paths->visits->len;
	     i < end && !trial->is_refuted; i++) {
		uint32_t reached = g_array_index(paths->visits, Visit, i).line;
		if (paths->decoded->lines[reached].operation.flow == GOES_TO_CALLEE)
			is_explained &= follow_return(paths, trial, reached);
	}
	paths->depth--;
	/*
	 * The code after some call did not fit. Either that call never returns or this trial is
	 * wrong, and nothing says which.
	 */
	trial->is_refuted |= !is_explained && !is_confirmed(trial) && !trial->is_lenient;
}

bool paths_try(Paths *paths, uint32_t line, const FrameState *state, Acceptance acceptance)
{
	Trial trial = { .is_lenient = acceptance == UNLESS_REFUTED };
	follow(paths, &trial, line, state);
	bool is_accepted = acceptance == IF_LIKE_FUNCTION ? is_like_function(&trial)
			   : acceptance == IF_CONFIRMED	  ? is_confirmed(&trial)
							  : !trial.is_refuted;
	paths->returns[line] = is_confirmed(&trial);
	if (!is_accepted)
		undo(paths, &trial);
	return is_accepted;
}
