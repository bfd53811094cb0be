/* Follows the frames of PHP's executor, and adds those that a backtrace makes up as it goes. */
#pragma once

#include "daemon/runtimes/php/walk_function.h"

enum {
	PHP_MAX_DELEGATES = 1024,
	/* Where execute_ex() keeps the instruction that it runs. */
	PHP_INSTRUCTION_REGISTER = HOST_IS_X86 ? X86_R12 + 3 : ARM64_X19 + 9,
};

typedef struct PhpWalk {
	uint64_t frameless_functions; /* the process's table */
	uint64_t next;		      /* the frame to look at */
	uint64_t callee;	      /* the function of the last frame */
	PhpFrame frame;
	PhpFunctions functions;
	/* The generators that wait in `yield from` for the one that runs, the outermost first. */
	uint64_t generator;
	uint64_t delegate_count;
	uint64_t delegates[PHP_MAX_DELEGATES];
} PhpWalk;

TRACER_INLINE bool php_is_instruction_of(const PhpCachedFunction *function, uint64_t address)
{
	uint64_t offset = address - function->code;
	return offset < function->code_size && offset % sizeof(PhpInstruction) == 0;
}

/*
 * The built-in that an instruction runs without a frame, as some do from 8.4, or 0. With
 * `may_be_past`, the instruction is only the one saved last. It then counts if its result is still
 * null, which such a call sets first.
 */
TRACER_INLINE uint64_t php_frameless_callee(Tracer *tracer, const PhpWalk *walk, uint64_t frame,
					    const PhpInstruction *instruction, bool may_be_past)
{
	if (!walk->frameless_functions || instruction->opcode < PHP_FIRST_FRAMELESS ||
	    instruction->opcode > PHP_LAST_FRAMELESS)
		return 0;
	if (may_be_past && (uint8_t)tracer_word(tracer, frame + instruction->result +
								PHP_VALUE_TYPE) != PHP_TYPE_NULL)
		return 0;
	uint64_t table = tracer_word(tracer, walk->frameless_functions);
	uint64_t callee = tracer_word(tracer, table + 8 * (uint64_t)instruction->extension);
	return callee == walk->callee ? 0 : callee; /* an observer has given it a frame */
}

/* Adds `walk->frame`, which was read from `address`. False to stop. */
TRACER_FUNCTION int php_add_frame(Tracer *tracer, PhpWalk *walk, uint64_t address, int is_running)
{
	if (!tracer || !walk)
		return false;
	PhpFunctions *functions = &walk->functions;
	if (!php_find_function(tracer, functions, walk->frame.function))
		return tracer_mark_broken(tracer);
	const PhpCachedFunction function = *php_known_slot(functions, walk->frame.function);
	if (function.is_internal)
		return true;
	if (!function.is_compiled)
		return tracer_add(tracer, TRACE_FRAME, function.fingerprint, 0);

	bool is_leaf = !tracer->frames;
	uint64_t in_register = tracer->registers.values[PHP_INSTRUCTION_REGISTER];
	bool is_in_register = is_leaf && php_is_instruction_of(&function, in_register);
	uint64_t at = is_in_register ? in_register : walk->frame.instruction;
	PhpInstruction instruction = { 0 };
	if (php_is_instruction_of(&function, at) &&
	    !tracer_read(tracer, &instruction, sizeof instruction, at))
		tracer->header.missing_address = at;
	uint64_t callee = php_frameless_callee(tracer, walk, address, &instruction,
					       is_leaf && !is_in_register);
	if (callee && php_find_function(tracer, functions, callee))
		tracer_add(tracer, TRACE_FRAME, php_known_slot(functions, callee)->fingerprint, 0);
	return tracer_add(tracer,
			  is_running && walk->frame.flags & PHP_CALLED_FROM_C
				  ? TRACE_FRAME_IN_OWN_LOOP
				  : TRACE_FRAME,
			  function.fingerprint, instruction.line);
}

static long php_visit_generator(uint64_t index, TracerLoop *loop)
{
	Tracer *tracer = loop->tracer;
	PhpWalk *walk = loop->walk;
	const PhpLayout *layout = &walk->functions.layout;
	uint64_t delegate = tracer_word(tracer, walk->generator + layout->generator_delegate);
	if (!delegate)
		return true;
	walk->delegates[at_most(index, PHP_MAX_DELEGATES - 1)] =
		tracer_word(tracer, walk->generator + layout->generator_frame);
	walk->delegate_count = index + 1;
	walk->generator = delegate;
	return false;
}

/* False to stop. */
TRACER_INLINE bool php_step(Tracer *tracer, PhpWalk *walk)
{
	bool is_running = !walk->delegate_count;
	uint64_t address = walk->next;
	if (!is_running)
		address = walk->delegates[at_most(--walk->delegate_count, PHP_MAX_DELEGATES - 1)];
	else if (!address)
		return false;
	if (!tracer_read(tracer, &walk->frame, sizeof walk->frame, address))
		return tracer_mark_broken(tracer);
	if (is_running)
		walk->next = walk->frame.previous;
	if (walk->frame.function) {
		bool goes_on = php_add_frame(tracer, walk, address, is_running);
		walk->callee = walk->frame.function;
		return goes_on;
	}
	/* One empty frame, inside the outermost generator, stands for all that wait. */
	walk->generator = walk->frame.object;
	if (address != walk->generator + walk->functions.layout.generator_placeholder)
		return true;
	if (!is_running)
		return tracer_mark_broken(tracer);
	tracer_repeat(PHP_MAX_DELEGATES, php_visit_generator, &(TracerLoop){ tracer, walk });
	if (walk->delegate_count == PHP_MAX_DELEGATES)
		tracer->header.outcome = TRACE_TOO_DEEP;
	return tracer->header.outcome == TRACE_WHOLE;
}

static long php_visit_frame(uint64_t index, TracerLoop *loop)
{
	(void)index;
	return tracer_stop_if(!php_step(loop->tracer, loop->walk));
}

TRACER_FUNCTION int php_walk(Tracer *tracer, PhpWalk *walk, const PhpTarget *target)
{
	if (!tracer || !walk || !target)
		return false;
	uint64_t bias = tracer->header.bias;
	walk->functions.layout = target->layout;
	for (int part = 0; part < PHP_PART_COUNT; part++)
		walk->functions.parts[part] = (PhpString){ 0 };
	walk->frameless_functions =
		target->frameless_functions ? target->frameless_functions + bias : 0;
	walk->callee = walk->delegate_count = 0;
	walk->next = tracer_word(tracer, bias + target->globals + target->layout.current_frame);
	tracer_repeat(2 * TRACE_MAX_FRAMES, php_visit_frame, &(TracerLoop){ tracer, walk });
	if ((walk->next || walk->delegate_count) && tracer->header.outcome == TRACE_WHOLE)
		return tracer_mark_broken(tracer); /* it goes round in a circle */
	return true;
}
