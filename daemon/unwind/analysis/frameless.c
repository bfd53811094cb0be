#include "daemon/unwind/analysis/frameless.h"

enum {
	MAX_SWEEPS = 8, /* each carries what is known across one more jump against its direction */
	MOST_PUSHED = 1024,
	UNREACHED = -2,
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
	bool calls = from->operation.course == GOES_TO_CALLEE;
	size_t count = 0;
	if ((calls || operation_runs_on(&from->operation)) && line + 1 < decoded->count &&
	    !decoded->lines[line + 1].is_entry)
		next[count++] = line + 1;
	if (!calls && from->target != NO_LINE && !decoded->lines[from->target].is_entry)
		next[count++] = from->target;
	return count;
}

/* What leads to a call, or to leaving a frame, has a frame. Gives whether it found any more. */
static bool sweep_backwards(const Decoded *decoded, bool *has_frame)
{
	bool found = false;
	for (uint32_t line = decoded->count, next[2]; line-- > 0;) {
		if (has_frame[line] || sets_frame(decoded, line))
			continue;
		has_frame[line] = decoded->lines[line].operation.course == GOES_TO_CALLEE ||
				  leaves_frame(decoded, line);
		for (size_t i = find_successors(decoded, line, next); i-- > 0;)
			has_frame[line] |= has_frame[next[i]];
		found |= has_frame[line];
	}
	return found;
}

/* So has what follows it, until the frame is left. */
static bool sweep_forwards(const Decoded *decoded, bool *has_frame)
{
	bool found = false;
	for (uint32_t line = 0, next[2]; line < decoded->count; line++) {
		if (!sets_frame(decoded, line) && (!has_frame[line] || leaves_frame(decoded, line)))
			continue;
		for (size_t i = find_successors(decoded, line, next); i-- > 0;) {
			found |= !has_frame[next[i]];
			has_frame[next[i]] = true;
		}
	}
	return found;
}

static int32_t pushed_after(const Operation *operation, uint32_t sp, int32_t pushed)
{
	if (!(operation->writes >> sp & 1))
		return pushed;
	int32_t moved = operation->moved_count == 1 ? RETURN_IN_REGISTER - operation->moved[0] : 0;
	if (pushed < 0)
		return moved == pushed && !operation->loads ? 0 : pushed;
	if (!pushed && moved && operation->loads)
		return moved;
	int64_t after = (int64_t)pushed - operation->amount;
	bool is_known = operation->assignment == ASSIGNS_SUM && operation->destination == sp &&
			operation->source == sp;
	return is_known && after >= 0 && after <= MOST_PUSHED ? (int32_t)after : NOT_FRAMELESS;
}

int32_t *frameless_lines_find(const Decoded *decoded)
{
	g_autofree bool *has_frame = g_new0(bool, decoded->count);
	for (int i = 0; i < MAX_SWEEPS && sweep_backwards(decoded, has_frame); i++)
		continue;
	for (int i = 0; i < MAX_SWEEPS && sweep_forwards(decoded, has_frame); i++)
		continue;

	int32_t *pushed = g_new(int32_t, decoded->count);
	for (uint32_t line = 0; line < decoded->count; line++)
		pushed[line] = has_frame[line] ? NOT_FRAMELESS : UNREACHED;
	for (uint32_t line = 0, next[2]; line < decoded->count; line++) {
		if (pushed[line] == UNREACHED)
			pushed[line] = 0;
		if (has_frame[line])
			continue;
		int32_t after = pushed_after(&decoded->lines[line].operation,
					     machine_sp(decoded->machine), pushed[line]);
		for (size_t i = find_successors(decoded, line, next); i-- > 0;)
			if (pushed[next[i]] == UNREACHED)
				pushed[next[i]] = after;
	}
	return pushed;
}
