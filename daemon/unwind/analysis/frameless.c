#include "daemon/unwind/analysis/frameless.h"

enum {
	MAX_SWEEPS = 8, /* each sweep gets past one more jump against its direction */
	MOST_PUSHED = 1024,
	/*
	 * RETURN_IN_REGISTER - N says that register N holds the return address, as it does while
	 * arguments are being moved.
	 */
	RETURN_IN_REGISTER = -3,
};

static bool sets_frame(const Decoded *decoded, uint32_t line)
{
	return operation_sets_frame_pointer(&decoded->lines[line].operation, decoded->machine);
}

static bool leaves_frame(const Decoded *decoded, uint32_t line)
{
	return decoded->lines[line].operation.writes >> machine_fp(decoded->machine) & 1 &&
	       !sets_frame(decoded, line);
}

/* The lines of the same function that may run next. Gives their number. */
static size_t find_successors(const Decoded *decoded, uint32_t line, uint32_t next[2])
{
	const DecodedLine *from = &decoded->lines[line];
	bool calls = from->operation.flow == GOES_TO_CALLEE;
	size_t count = 0;
	if ((calls || operation_runs_on(&from->operation)) && line + 1 < decoded->count &&
	    !decoded->lines[line + 1].is_entry)
		next[count++] = line + 1;
	if (!calls && from->target != NO_LINE && !decoded->lines[from->target].is_entry)
		next[count++] = from->target;
	return count;
}

/*
 * Marks the lines that lead to leaving a frame, since they must have one. A call is no sign of a
 * frame: V8 calls its write barrier without one. Like each sweep, it returns whether it found any
 * more lines.
 */
static bool sweep_backwards(const Decoded *decoded, bool *has_frame)
{
	bool found = false;
	for (uint32_t line = decoded->count, next[2]; line-- > 0;) {
		if (has_frame[line] || sets_frame(decoded, line))
			continue;
		has_frame[line] = leaves_frame(decoded, line);
		for (size_t i = find_successors(decoded, line, next); i-- > 0;)
			has_frame[line] |= has_frame[next[i]];
		found |= has_frame[line];
	}
	return found;
}

/*
 * Marks the lines that follow the making of a frame, until it is left. It stops at a call that
 * other code jumps past, since that call may never return.
 */
static bool sweep_forwards(const Decoded *decoded, bool *has_frame)
{
	bool found = false;
	for (uint32_t line = 0, next[2]; line < decoded->count; line++) {
		if (!sets_frame(decoded, line) && (!has_frame[line] || leaves_frame(decoded, line)))
			continue;
		for (size_t i = find_successors(decoded, line, next); i-- > 0;) {
			if (decoded->lines[line].operation.flow == GOES_TO_CALLEE &&
			    decoded->lines[next[i]].jumper != NO_LINE)
				continue;
			found |= !has_frame[next[i]];
			has_frame[next[i]] = true;
		}
	}
	return found;
}

/* Marks the lines of routines that return with a frame, which they have made for their caller. */
static bool sweep_frame_makers(const Decoded *decoded, const bool *has_frame,
			       bool *makes_callers_frame)
{
	bool found = false;
	for (uint32_t line = decoded->count, next[2]; line-- > 0;) {
		if (makes_callers_frame[line] || leaves_frame(decoded, line))
			continue;
		makes_callers_frame[line] =
			has_frame[line] && decoded->lines[line].operation.flow == GOES_TO_CALLER;
		for (size_t i = find_successors(decoded, line, next); i-- > 0;)
			makes_callers_frame[line] |= makes_callers_frame[next[i]];
		found |= makes_callers_frame[line];
	}
	return found;
}

/* Where the return address is before an operation, from where it is afterwards. */
static int32_t place_before(const Operation *operation, uint16_t machine, int32_t after)
{
	if (machine == MACHINE_ARM64)
		return operation->flow == GOES_TO_CALLEE || operation->writes >> ARM64_LR & 1
			       ? CALLER_UNSURE
			       : after;
	bool moves = operation->moved_count == 1 && operation->base == X86_RSP;
	if (after <= RETURN_IN_REGISTER) {
		if (!(operation->writes >> (RETURN_IN_REGISTER - after) & 1))
			return after;
		return moves && operation->loads && operation->offset >= 0 ? operation->offset
									   : CALLER_UNSURE;
	}
	int64_t place = after;
	if (operation->writes >> X86_RSP & 1) {
		if (operation->assignment != ASSIGNS_SUM || operation->destination != X86_RSP ||
		    operation->source != X86_RSP)
			return CALLER_UNSURE;
		place += operation->amount;
	}
	if (moves && !operation->loads && operation->offset == place)
		return RETURN_IN_REGISTER - operation->moved[0];
	return place >= 0 && place <= MOST_PUSHED ? (int32_t)place : CALLER_UNSURE;
}

/*
 * Works out where the return address is at each line. It is on top of the stack wherever a routine
 * is left, and next to a frame that is being made. Going backwards from those lines also copes with
 * routines that move it, to pass on other arguments than they got.
 */
static bool sweep_places(const Decoded *decoded, int32_t *places)
{
	bool found = false;
	for (uint32_t line = decoded->count, next[2]; line-- > 0;) {
		const Operation *operation = &decoded->lines[line].operation;
		if (places[line] != CALLER_UNSURE)
			continue;
		size_t count = find_successors(decoded, line, next);
		if (sets_frame(decoded, line))
			places[line] =
				decoded->machine == MACHINE_ARM64 ? 0 : 8 + operation->amount;
		else if (operation->flow == GOES_TO_CALLER ||
			 (operation->flow == GOES_TO_TARGET && !count))
			places[line] = 0;
		while (places[line] == CALLER_UNSURE && count-- > 0)
			if (places[next[count]] != CALLER_UNSURE &&
			    places[next[count]] != NOT_FRAMELESS)
				places[line] = place_before(operation, decoded->machine,
							    places[next[count]]);
		found |= places[line] != CALLER_UNSURE;
	}
	return found;
}

/* Carries known places forwards: the return address stays put while the stack is left alone. */
static void fill_places(const Decoded *decoded, int32_t *places)
{
	for (uint32_t line = 0, next[2]; line < decoded->count; line++) {
		const Operation *operation = &decoded->lines[line].operation;
		if (places[line] < 0 || operation->flow == GOES_TO_CALLEE ||
		    place_before(operation, decoded->machine, places[line]) != places[line])
			continue;
		for (size_t i = find_successors(decoded, line, next); i-- > 0;)
			if (places[next[i]] == CALLER_UNSURE)
				places[next[i]] = places[line];
	}
}

int32_t *frameless_lines_find(const Decoded *decoded)
{
	g_autofree bool *has_frame = g_new0(bool, decoded->count);
	g_autofree bool *makes_callers_frame = g_new0(bool, decoded->count);
	for (int i = 0; i < MAX_SWEEPS; i++) {
		bool found = sweep_forwards(decoded, has_frame);
		if (!sweep_backwards(decoded, has_frame) && !found)
			break;
	}
	for (int i = 0;
	     i < MAX_SWEEPS && sweep_frame_makers(decoded, has_frame, makes_callers_frame); i++)
		continue;

	int32_t *places = g_new(int32_t, decoded->count);
	for (uint32_t line = 0; line < decoded->count; line++)
		places[line] = has_frame[line] ? NOT_FRAMELESS : CALLER_UNSURE;
	for (int i = 0; i < MAX_SWEEPS && sweep_places(decoded, places); i++)
		continue;
	fill_places(decoded, places);
	for (uint32_t line = 0; line < decoded->count; line++)
		if (makes_callers_frame[line] || places[line] <= RETURN_IN_REGISTER)
			places[line] = CALLER_UNSURE;
	return places;
}
