#include "daemon/unwind/analysis/analysis.h"

#include "daemon/unwind/analysis/frameless.h"

#include <string.h>

enum {
	LONGEST_STUB = 12, /* in instructions */
	/* This many signs of frame pointers prove nothing: all start-up code has a few. */
	STRAY_SIGNS = 4,
};

typedef struct {
	Decoded *decoded;
	Paths *paths;
	FrameState entry;
} Analysis;

static const FrameState root = { .kind = FRAME_ROOT };

static void follow_known_entries(const Analysis *analysis, uint64_t program_entry)
{
	uint32_t first =
		program_entry ? decoded_line_at(analysis->decoded, program_entry) : NO_LINE;
	if (first != NO_LINE)
		paths_try(analysis->paths, first, &root, UNLESS_REFUTED);
	for (uint32_t line = 0; line < analysis->decoded->count; line++)
		if (analysis->decoded->lines[line].is_entry && !paths_state(analysis->paths, line))
			paths_try(analysis->paths, line, &analysis->entry, UNLESS_REFUTED);
}

/* Whether only a jump, a call or a return can lead to this line. */
static bool starts_block(const Decoded *decoded, uint32_t line)
{
	if (decoded->lines[line].is_entry)
		return true;
	if (decoded->lines[line].operation.is_padding)
		return false;
	while (line && decoded->lines[line - 1].operation.is_padding &&
	       operation_runs_on(&decoded->lines[line - 1].operation))
		line--;
	return !line || !operation_runs_on(&decoded->lines[line - 1].operation);
}

/*
 * Whether the line jumps through a table, with a frame that its cases inherit. A jump with an empty
 * frame is left out, since its cases get the right frame as functions.
 */
static bool is_switch(const Analysis *analysis, uint32_t line)
{
	const Operation *operation = &analysis->decoded->lines[line].operation;
	const FrameState *state = paths_state(analysis->paths, line);
	return operation->flow == GOES_TO_TARGET && operation->is_indirect && state &&
	       state->kind == FRAME_KNOWN && !frame_states_agree(state, &analysis->entry);
}

static bool try_as_case(const Analysis *analysis, uint32_t line, uint32_t switch_line)
{
	if (switch_line >= analysis->decoded->count)
		return false;
	FrameState state = *paths_state(analysis->paths, switch_line);
	return paths_try(analysis->paths, line, &state, IF_CONFIRMED);
}

/*
 * Whether the line looks like the stub that a new fiber starts in: one that calls through a pointer
 * and runs straight on to its end. The cold part of a function would jump back, or have the next
 * function follow at once.
 */
static bool starts_fiber(const Decoded *decoded, uint32_t line)
{
	if (line && decoded->lines[line - 1].operation.flow == GOES_TO_CALLEE)
		return false;
	bool has_called = false;
	for (uint32_t end = line + LONGEST_STUB; line < end; line++) {
		if (line == decoded->count)
			return has_called;
		const DecodedLine *next = &decoded->lines[line];
		ControlFlow flow = next->operation.flow;
		if (next->jumper != NO_LINE)
			return false;
		if (next->is_entry || next->operation.is_padding || flow == GOES_NOWHERE ||
		    flow == GOES_TO_KERNEL)
			return has_called;
		if (flow != GOES_ON && flow != GOES_TO_CALLEE)
			return false;
		has_called |= flow == GOES_TO_CALLEE && next->operation.is_indirect;
	}
	return false;
}

/*
 * Follows the blocks that no direct call reaches: functions that are called by their address, cases
 * of switches, and the starts of fibers.
 */
static void follow_the_rest(const Analysis *analysis)
{
	Decoded *decoded = analysis->decoded;
	uint32_t last_switch = NO_LINE, next_switch = 0, last_entry = 0;
	for (uint32_t line = 0; line < decoded->count; line++) {
		bool is_known = decoded->lines[line].is_entry;
		if (paths_state(analysis->paths, line) || !starts_block(decoded, line)) {
			/* The line has its frame already, or is in the middle of a block. */
		} else if (paths_try(analysis->paths, line, &analysis->entry,
				     is_known ? UNLESS_REFUTED : IF_LIKE_FUNCTION)) {
			decoded->lines[line].is_entry = true;
		} else if (!is_known) {
			while (next_switch < decoded->count &&
			       (next_switch <= line || !is_switch(analysis, next_switch)))
				next_switch++;
			bool may_be_case = last_switch != NO_LINE && last_switch >= last_entry;
			if (!try_as_case(analysis, line, last_switch) &&
			    !try_as_case(analysis, line, next_switch) && !may_be_case &&
			    starts_fiber(decoded, line))
				paths_try(analysis->paths, line, &root, IF_NEVER_RETURNS);
		}
		if (decoded->lines[line].is_entry)
			last_entry = line;
		if (is_switch(analysis, line))
			last_switch = line;
	}
}

/* The jump that the code at `line` runs straight to, without touching the stack; else NO_LINE. */
static uint32_t find_only_jump(const Decoded *decoded, uint32_t line)
{
	for (uint32_t end = MIN(decoded->count, line + LONGEST_STUB); line < end; line++) {
		const Operation *operation = &decoded->lines[line].operation;
		if (operation->flow != GOES_ON ||
		    operation->writes >> machine_sp(decoded->machine) & 1)
			return operation->flow == GOES_TO_TARGET ? line : NO_LINE;
	}
	return NO_LINE;
}

static bool are_in_one_function(const Decoded *decoded, uint32_t a, uint32_t b)
{
	for (uint32_t line = MIN(a, b) + 1; line <= MAX(a, b); line++)
		if (decoded->lines[line].is_entry)
			return false;
	return true;
}

/*
 * Finds callbacks that only jump elsewhere, which no return can confirm. Such a block is taken for
 * a function if another function takes its address, since none takes the address of another's
 * label.
 */
static void follow_callbacks(const Analysis *analysis)
{
	Decoded *decoded = analysis->decoded;
	for (uint32_t from = 0; from < decoded->count; from++) {
		const Operation *operation = &decoded->lines[from].operation;
		if (!operation->takes_address || !paths_state(analysis->paths, from))
			continue;
		uint32_t line = decoded_line_at(decoded, decoded_address_of(decoded, from) +
								 operation->target);
		if (line != NO_LINE && !paths_state(analysis->paths, line) &&
		    find_only_jump(decoded, line) != NO_LINE && starts_block(decoded, line) &&
		    !are_in_one_function(decoded, from, line) &&
		    paths_try(analysis->paths, line, &analysis->entry, UNLESS_REFUTED))
			decoded->lines[line].is_entry = true;
	}
}

/*
 * Finds wrappers that only jump to outside the decoded code. If nothing here calls one, only its
 * exported symbol shows that it is a function.
 */
static void follow_wrappers(const Analysis *analysis, const FunctionLookup *lookup)
{
	Decoded *decoded = analysis->decoded;
	for (uint32_t line = 0; lookup->is_exported && line < decoded->count; line++) {
		if (paths_state(analysis->paths, line) || !starts_block(decoded, line))
			continue;
		uint32_t jump = find_only_jump(decoded, line);
		if (jump != NO_LINE && decoded->lines[jump].target == NO_LINE &&
		    !decoded->lines[jump].operation.is_indirect &&
		    lookup->is_exported(lookup->context, decoded_address_of(decoded, line)) &&
		    paths_try(analysis->paths, line, &analysis->entry, UNLESS_REFUTED))
			decoded->lines[line].is_entry = true;
	}
}

/*
 * Whether most of the code keeps frame pointers. If it does not, following the frame pointer from a
 * line that was not reached could skip frames.
 */
static bool keeps_frame_pointers(const Analysis *analysis)
{
	const Decoded *decoded = analysis->decoded;
	size_t signs_for = 0, signs_against = 0;
	for (uint32_t line = 0; line < decoded->count; line++) {
		const Operation *operation = &decoded->lines[line].operation;
		const FrameState *state = paths_state(analysis->paths, line);
		if (!state || state->kind != FRAME_KNOWN)
			signs_for += operation_sets_frame_pointer(operation, decoded->machine);
		else if (operation->flow == GOES_TO_CALLEE && state->fp)
			signs_for++;
		else if (operation->flow == GOES_TO_CALLEE)
			signs_against++;
	}
	return signs_for > signs_against + STRAY_SIGNS;
}

static void paint_rules(const Analysis *analysis, RuleKind otherwise, const AnalysisOutput *output)
{
	const Decoded *decoded = analysis->decoded;
	g_autofree int32_t *pushed =
		otherwise == RULE_FRAME_POINTER ? frameless_lines_find(decoded) : NULL;
	const Rule unreached = { .kind = otherwise };
	Rule current = unreached;
	uint64_t start = decoded->address;
	for (uint32_t line = 0; line <= decoded->count; line++) {
		bool is_end = line == decoded->count;
		const FrameState *state = is_end ? NULL : paths_state(analysis->paths, line);
		Rule rule = state ? frame_state_rule(state, decoded->machine) : unreached;
		if (!state && !is_end && pushed && pushed[line] != NOT_FRAMELESS)
			rule = pushed[line] == CALLER_UNSURE
				       ? (Rule){ .kind = otherwise, .flags = RULE_MAY_SKIP_CALLER }
				       : frameless_leaf_rule(decoded->machine, pushed[line]);
		if (!is_end && memcmp(&rule, &current, sizeof rule) == 0)
			continue;
		uint64_t end = decoded_address_of(decoded, line);
		output->paint(output->context, start, end, &current);
		start = end;
		current = rule;
	}
}

static void note_starts(const Analysis *analysis, const AnalysisOutput *output)
{
	const Decoded *decoded = analysis->decoded;
	for (uint32_t line = 0; line < decoded->count; line++) {
		const FrameState *state = paths_state(analysis->paths, line);
		bool is_entry = decoded->lines[line].is_entry;
		if (is_entry ||
		    ((!state || state->kind == FRAME_ROOT) && starts_block(decoded, line)))
			output->note_start(output->context, decoded_address_of(decoded, line),
					   is_entry ? RULE_BEFORE_FUNCTION : RULE_BEFORE_STUB);
	}
}

/*
 * Marks the trampolines that call rt_sigreturn. A signal handler returns to one, and a return
 * address is looked up by the byte before it, so that byte gets the rule too.
 */
static void paint_signal_returns(const CodeWithoutCfi *code, const AnalysisOutput *output)
{
	static const struct {
		uint16_t machine;
		size_t size;
		const char *bytes;
	} forms[] = {
		{ MACHINE_X86_64, 9, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" },
		{ MACHINE_X86_64, 7, "\xb8\x0f\0\0\0\x0f\x05" },
		{ MACHINE_ARM64, 8, "\x68\x11\x80\xd2\x01\0\0\xd4" },
	};
	const uint8_t *end = code->bytes + code->size;
	for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
		for (const uint8_t *at = code->bytes;
		     forms[i].machine == code->machine &&
		     (at = memmem(at, end - at, forms[i].bytes, forms[i].size));
		     at += forms[i].size) {
			uint64_t address = code->address + (at - code->bytes);
			output->paint(output->context, address - (at > code->bytes),
				      address + forms[i].size, &(Rule){ .kind = RULE_SIGNAL });
		}
	}
}

void analyse_code(const CodeWithoutCfi *code, const AnalysisOutput *output)
{
	if (!code->size)
		return;
	if (operation_can_decode(code->machine)) {
		g_autoptr(Decoded) decoded =
			decoded_new(code->machine, code->bytes, code->size, code->address);
		if (decoded_skip_padding(decoded, 0) == decoded->count)
			return;
		g_autoptr(Paths) paths = paths_new(decoded, &code->lookup);
		Analysis analysis = { decoded, paths, frame_state_at_entry(code->machine) };
		follow_known_entries(&analysis, code->program_entry);
		follow_the_rest(&analysis);
		follow_callbacks(&analysis);
		bool has_chain = keeps_frame_pointers(&analysis);
		if (!has_chain)
			follow_wrappers(&analysis, &code->lookup);
		paint_rules(&analysis, has_chain ? RULE_FRAME_POINTER : RULE_NONE, output);
		/*
		 * V8 pushes return addresses that follow no call in the middle of its stacks, and
		 * its chain of frame pointers goes on past them. So there they must not end a walk.
		 */
		if (!has_chain)
			note_starts(&analysis, output);
	}
	paint_signal_returns(code, output);
}
