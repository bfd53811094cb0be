#include "daemon/unwind/walk.h"

#include "daemon/unwind/expression.h"
#include "daemon/unwind/general_rule.h"
#include "daemon/unwind/step.h"

enum {
	/* An address further than this past the end of a copy is taken for another stack's. */
	NEAR_COPY = 128 << 10,
};

struct Memory {
	uint64_t start;
	const StackCopy *copy;
	uint64_t *missed; /* gets the address of the first read that fails in a step */
};

static bool is_hole(const StackCopy *copy, uint64_t offset)
{
	uint64_t chunk = offset / STACK_CHUNK;
	return chunk < 8 * sizeof copy->holes && copy->holes[chunk / 64] >> chunk % 64 & 1;
}

static bool memory_read(const Memory *memory, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - memory->start;
	if (offset > memory->copy->size || memory->copy->size - offset < sizeof *word ||
	    is_hole(memory->copy, offset)) {
		*memory->missed = *memory->missed ?: address;
		return false;
	}
	memcpy(word, (const char *)memory->copy->bytes + offset, sizeof *word);
	return true;
}

typedef struct {
	const Walk *walk;
	const Memory *memory;
} Callee;

static bool callee_register(const void *context, uint64_t number, uint64_t *value)
{
	const Callee *callee = context;
	if (callee->walk->machine == MACHINE_X86_64 && number == X86_RIP) {
		*value = callee->walk->registers.pc;
		return true;
	}
	return number < MACHINE_MAX_REGISTERS &&
	       register_get(&callee->walk->registers, callee->memory, number, value);
}

static bool callee_word(const void *context, uint64_t address, uint64_t *value)
{
	return memory_read(((const Callee *)context)->memory, address, value);
}

/*
 * Gives the column's value, or for COLUMN_AT_* its address. `cfa` is NULL while the CFA itself is
 * being found.
 */
static bool evaluate_column(const Callee *callee, const Column *column, const uint64_t *cfa,
			    uint64_t *result)
{
	ExpressionInputs inputs = { callee_register, callee_word, callee };
	switch (column->kind) {
	case COLUMN_AT_OFFSET:
	case COLUMN_OFFSET:
		*result = *cfa + column->offset;
		return true;
	case COLUMN_REGISTER:
		if (!callee_register(callee, column->number, result))
			return false;
		*result += column->offset;
		return true;
	case COLUMN_AT_EXPRESSION:
	case COLUMN_EXPRESSION:
		return expression_evaluate(column->expression, column->expression_size, &inputs,
					   cfa, result);
	default:
		return false;
	}
}

static Step step_by_general_rule(Walk *walk, const GeneralRule *rule, const Memory *memory)
{
	const Callee callee = { walk, memory };
	uint64_t cfa, value;
	if (!evaluate_column(&callee, &rule->row.cfa, NULL, &cfa))
		return STEP_FAILED;
	Registers caller = walk->registers;
	uint32_t sp = machine_sp(walk->machine);
	register_set(&caller, sp, cfa);
	for (uint32_t left = rule->row.changed; left; left &= left - 1) {
		uint32_t number = __builtin_ctz(left);
		const Column *column = &rule->row.columns[number];
		if (!evaluate_column(&callee, column, &cfa, &value))
			caller.known &= ~(1U << number);
		else if (column->kind != COLUMN_AT_OFFSET && column->kind != COLUMN_AT_EXPRESSION)
			register_set(&caller, number, value);
		else if (value >= walk->registers.values[sp] || cfa < walk->registers.values[sp])
			register_saved_at(&caller, number, value); /* else it has been popped */
	}
	if (!register_get(&caller, memory, sp, &cfa) ||
	    !register_get(&caller, memory, rule->return_column, &value))
		return STEP_FAILED;
	register_set(&caller, sp, cfa);
	step_return_to(&caller, walk->machine, value);
	caller.is_return = !rule->is_signal_frame;
	walk->registers = caller;
	return STEP_TAKEN;
}

static Rule rule_of(const FoundCode *code, const Registers *registers)
{
	if (code->kind == CODE_HAS_RULES)
		return *rule_page_find(code->page, code->file_offset);
	return code->kind == CODE_RUNTIME_STUBS ? runtime_stub_rule(registers)
						: (Rule){ .kind = RULE_FRAME_POINTER };
}

static bool has_frame_record(const Rule *rule, uint16_t machine)
{
	if (rule->kind != RULE_OFFSETS)
		return rule->kind == RULE_FRAME_POINTER || rule->kind == RULE_GO;
	int record = rule->saved[SLOT_FRAME_POINTER];
	if (!record || rule->saved[SLOT_RETURN_ADDRESS] != record + 1)
		return false;
	return machine == MACHINE_ARM64 ||
	       (rule->cfa_register == X86_RBP && rule->cfa_offset == FRAME_RECORD_SIZE &&
		!(rule->flags & RULE_INDIRECT));
}

/* Whether a chain that goes no further than the code with this rule is complete. */
static bool ends_chain(const Rule *rule)
{
	return rule->kind == RULE_END || rule->flags & RULE_STARTS_THREAD;
}

/* The index in the chain of this frame's return address, or 0 if the chain does not pass here. */
static uint32_t find_in_chain(const Walk *walk, const Memory *memory)
{
	uint64_t fp, link = walk->first_fp;
	if (!register_get(&walk->registers, memory, machine_fp(walk->machine), &fp))
		return 0;
	for (uint32_t index = 1; index < memory->copy->chain_length; index++) {
		if (link == fp)
			return index;
		if (!memory_read(memory, link, &link))
			break;
	}
	return 0;
}

static Step step_by_chain(Walk *walk, const Rule *rule, const StackCopy *copy)
{
	if (walk->chain_index >= copy->chain_length || !has_frame_record(rule, walk->machine))
		return ends_chain(rule) ? STEP_AT_ENTRY : STEP_FAILED;
	step_return_to(&walk->registers, walk->machine, copy->chain[walk->chain_index++]);
	walk->registers.is_sure = rule->kind == RULE_OFFSETS;
	return !walk->registers.pc && walk->registers.is_sure ? STEP_AT_ENTRY : STEP_TAKEN;
}

static Step step_in(Walk *walk, const FoundCode *code, const Rule *rule, const Memory *memory)
{
	if (rule->kind == RULE_GENERAL && !walk->chain_index) {
		GeneralRule general;
		general_rule_decode(code->page, rule, &general);
		return step_by_general_rule(walk, &general, memory);
	}
	if (!walk->chain_index) {
		Step result = step(&walk->registers, walk->machine, rule, memory);
		if (result != STEP_FAILED || !has_frame_record(rule, walk->machine))
			return result;
		walk->chain_index = find_in_chain(walk, memory);
	}
	return walk->chain_index ? step_by_chain(walk, rule, memory->copy) : STEP_FAILED;
}

static CutReason end_of_copy(const StackCopy *copy)
{
	return copy->end ?: copy->size ? CUT_COPY_ENDED : CUT_COPY_EMPTY;
}

static bool lacks_register(const Walk *walk, const Rule *rule)
{
	uint32_t base = rule->kind == RULE_OFFSETS ? rule->cfa_register : machine_fp(walk->machine);
	return (rule->kind == RULE_OFFSETS || rule->kind == RULE_GO) &&
	       !(walk->registers.known >> base & 1);
}

/* Why the step by `rule` failed. walk->cut holds the answer for when the rule is to blame. */
static CutReason failure_reason(const Walk *walk, const Rule *rule, const Memory *memory)
{
	const StackCopy *copy = memory->copy;
	if (walk->chain_index && rule->kind != RULE_FRAME_POINTER)
		return walk->chain_index == copy->chain_length && copy->chain_is_full
			       ? CUT_CHAIN_LIMIT
			       : end_of_copy(copy);
	if (walk->chain_index && copy->chain_is_full)
		return CUT_CHAIN_LIMIT;
	if (!*memory->missed)
		return lacks_register(walk, rule) ? CUT_REGISTER_UNKNOWN : walk->cut;
	uint64_t offset = *memory->missed - memory->start, near = copy->size + NEAR_COPY;
	if (offset < copy->size && is_hole(copy, offset))
		return CUT_STACK_UNREADABLE;
	if (walk->registers.values[machine_sp(walk->machine)] - memory->start > near)
		return CUT_OTHER_STACK;
	if (offset <= near || (rule->kind == RULE_OFFSETS && *memory->missed > memory->start))
		return end_of_copy(copy);
	return rule->kind == RULE_GO ? CUT_OTHER_STACK : walk->cut;
}

static WalkOutcome cut_for(Walk *walk, CutReason reason)
{
	walk->cut = reason;
	return WALK_TRUNCATED;
}

/*
 * Adds the current frame, unless it is a return address into no code, which shows a wrong step. The
 * leaf is always added. False if there is no room.
 */
static bool record_frame(Walk *walk, const FoundCode *code, UserStack *stack)
{
	if (walk->recorded || (stack->depth && code->kind == CODE_NONE))
		return true;
	if (stack->depth == WALK_MAX_FRAMES)
		return false;
	const Registers *registers = &walk->registers;
	uint64_t sp = walk->chain_index ? 0 : registers->values[machine_sp(walk->machine)];
	stack->frames[stack->depth++] =
		(UserFrame){ registers->pc, registers->is_return, .stack_pointer = sp };
	return walk->recorded = true;
}

static const Stretch *find_stretch(const Walk *walk, const Rule *rule, const StackCopy *copy)
{
	uint64_t sp = walk->registers.values[machine_sp(walk->machine)];
	if (rule->kind != RULE_FRAME_POINTER || walk->chain_index)
		return NULL;
	for (size_t i = 0; i < copy->stretch_count; i++)
		if (stretch_starts_at(&copy->stretches[i], sp))
			return &copy->stretches[i];
	return NULL;
}

static bool returns_to_code(uint64_t address, const CodeFinder *finder)
{
	return finder->find(finder->context, address - 1).kind != CODE_NONE;
}

static bool is_code_at(const Memory *memory, uint64_t address, const CodeFinder *finder)
{
	uint64_t word;
	return memory_read(memory, address, &word) && returns_to_code(word, finder);
}

/*
 * If the frame record holds the link register's value, the leaf has saved it, and so has a frame.
 */
static bool arm64_leaf_may_be_frameless(const Registers *registers, const Memory *memory,
					const CodeFinder *finder)
{
	uint64_t link = machine_code_address(MACHINE_ARM64, registers->values[ARM64_LR]), saved;
	return memory_read(memory, registers->values[ARM64_FP] + 8, &saved) &&
	       machine_code_address(MACHINE_ARM64, saved) != link && returns_to_code(link, finder);
}

/* Does the job of leaf.h from the stack and registers alone, since the code is not at hand. */
static void judge_generated_leaf(Walk *walk, Rule *rule, const Memory *memory,
				 const CodeFinder *finder)
{
	if (walk->machine == MACHINE_ARM64) {
		walk->may_lack_caller =
			arm64_leaf_may_be_frameless(&walk->registers, memory, finder);
		return;
	}
	const uint64_t *values = walk->registers.values;
	uint64_t sp = values[X86_RSP], fp = values[X86_RBP], top;
	if (fp <= sp || !memory_read(memory, sp, &top))
		return;
	if (top == fp && is_code_at(memory, sp + 8, finder))
		*rule = frameless_leaf_rule(walk->machine, 8);
	else /* V8 holds the return address in rcx or r10 while it drops arguments */
		walk->may_lack_caller = returns_to_code(top, finder) ||
					returns_to_code(values[X86_RCX], finder) ||
					returns_to_code(values[X86_R10], finder);
}

static WalkOutcome end_at_entry(Walk *walk)
{
	return walk->may_lack_caller ? cut_for(walk, CUT_CALLER_UNSURE) : WALK_WHOLE;
}

WalkOutcome walk_continue(Walk *walk, const StackCopy *copy, const CodeFinder *finder,
			  UserStack *stack)
{
	uint64_t missed;
	const Memory memory = { walk->stack_start, copy, &missed };
	const Registers *registers = &walk->registers;
	for (;; walk->recorded = false) {
		FoundCode code = finder->find(finder->context, registers_code_address(registers));
		if (!record_frame(walk, &code, stack))
			return cut_for(walk, CUT_TOO_DEEP);
		if (code.kind == CODE_NONE)
			return cut_for(walk, code.cut && code.cut != CUT_NOT_MAPPED ? code.cut
										    : walk->cut);
		if (walk->machine == MACHINE_NONE)
			return cut_for(walk, CUT_32_BIT);
		if (code.kind == CODE_NOT_LOADED)
			return WALK_NEEDS_RULES;

		Rule rule = rule_of(&code, registers);
		stack->frames[stack->depth - 1].is_return = follows_call(registers, &rule);
		if (is_planted(registers, &rule)) {
			stack->depth -= !is_frame(registers, &rule);
			return registers->is_sure ? end_at_entry(walk) : WALK_TRUNCATED;
		}
		const Stretch *stretch = find_stretch(walk, &rule, copy);
		if (stretch) {
			stack->frames[stack->depth - 1].starts_stretch = true;
			walk->cut = stretch->cut ?: CUT_RUNTIME_FRAME;
			if (stretch->cut)
				return WALK_TRUNCATED;
			step_over_stretch(&walk->registers, walk->machine, stretch);
			continue;
		}
		walk->cut = code.kind == CODE_RUNTIME_STUBS ? CUT_NO_RULES
							   : code.cut ?: misstep_reason(&rule);
		if (code.kind == CODE_WITHOUT_RULES && !code.cut && stack->depth == 1)
			judge_generated_leaf(walk, &rule, &memory, finder);
		walk->may_lack_caller |= may_skip_caller(registers, &rule);
		missed = 0;
		Step result = step_in(walk, &code, &rule, &memory);
		if (result == STEP_AT_ENTRY)
			return end_at_entry(walk);
		if (result == STEP_FAILED)
			return cut_for(walk, failure_reason(walk, &rule, &memory));
	}
}

static FoundCode code_of_last_frame(const UserStack *stack, const CodeFinder *finder)
{
	UserFrame last = stack->frames[stack->depth - 1];
	return finder->find(finder->context, (uint64_t)last.address - last.is_return);
}

CutReason walk_explain(const UserStack *stack, CutReason cut, const CodeFinder *finder)
{
	return cut == CUT_NO_RULES && stack->depth ? code_of_last_frame(stack, finder).cut ?: cut
						   : cut;
}

void walk_take_chain(UserStack *stack, uint16_t machine, const StackCopy *copy)
{
	size_t depth = stack->depth = MIN(copy->chain_length, WALK_MAX_FRAMES);
	const uint64_t *chain = copy->chain;
	for (size_t i = 0; i < depth; i++)
		stack->frames[i] =
			(UserFrame){ machine_code_address(machine, chain[i]), .is_return = i > 0 };
}

WalkOutcome walk_judge_chain(const UserStack *stack, const CodeFinder *finder)
{
	if (!stack->depth)
		return WALK_WHOLE;
	FoundCode code = code_of_last_frame(stack, finder);
	if (code.kind == CODE_NOT_LOADED)
		return WALK_NEEDS_RULES;
	return code.kind == CODE_HAS_RULES &&
			       ends_chain(rule_page_find(code.page, code.file_offset))
		       ? WALK_WHOLE
		       : WALK_TRUNCATED;
}
