/*
 * Identifies a PHP function by its names and first line. Its address says nothing: each request
 * compiles its own functions into the memory that the last one gave back.
 */
#pragma once

#include "daemon/runtimes/php/layout.h"
#include "daemon/runtimes/tracer.h"

enum {
	PHP_KNOWN_BITS = 6
};

typedef struct PhpString {
	uint64_t object; /* 0 for a part that the function lacks */
	uint64_t length;
	uint64_t hash;
} PhpString;

typedef struct {
	uint64_t address;
	uint64_t serial;      /* of the trace that filled it; stale in any other */
	uint64_t fingerprint; /* 0 when its names cannot be read */
	uint64_t code, code_size;
	uint8_t is_compiled;
	uint8_t is_internal; /* the engine's own, which a backtrace leaves out */
} PhpCachedFunction;

typedef struct PhpFunctions {
	PhpLayout layout;
	TracerObject function;
	PhpString parts[PHP_PART_COUNT]; /* of the last function, which the next often shares */
	PhpCachedFunction known[1 << PHP_KNOWN_BITS];
} PhpFunctions;

TRACER_FUNCTION int php_find_string(Tracer *tracer, PhpString *string, uint64_t address)
{
	enum {
		TYPE_BITS = 15
	};
	if (!tracer || !string)
		return false;
	if (address == string->object)
		return true;
	*string = (PhpString){ 0 };
	if (!address)
		return true;
	PhpStringHead head;
	if (!tracer_read(tracer, &head, sizeof head, address)) {
		tracer->header.missing_address = address;
		return false;
	}
	tracer->hash = tracer_mix(tracer->seed, head.length);
	if ((head.type & TYPE_BITS) != PHP_TYPE_STRING || head.length > INT32_MAX ||
	    !tracer_hash(tracer, address + sizeof head, head.length))
		return false;
	*string = (PhpString){ address, head.length, tracer->hash };
	return true;
}

TRACER_FUNCTION int php_describe(Tracer *tracer, PhpFunctions *functions, uint64_t fingerprint,
				 uint32_t first_line)
{
	uint8_t *room = tracer ? tracer_function_room(tracer) : 0;
	if (!room || !functions)
		return false;
	PhpFunction *function = (PhpFunction *)room;
	uint64_t size = sizeof *function;
	function->first_line = first_line;
	for (int part = 0; part < PHP_PART_COUNT; part++) {
		const PhpString *string = &functions->parts[part];
		uint64_t length = at_most(string->length, PHP_MAX_TEXT);
		function->lengths[part] = string->length;
		if (length && !tracer_read(tracer, room + size, length,
					   string->object + sizeof(PhpStringHead)))
			return false;
		size += length;
	}
	tracer_add_function(tracer, fingerprint, size);
	return true;
}

/*
 * The fingerprint of `functions->function`, or 0. It describes the function in the trace, unless
 * that has been sent.
 */
TRACER_INLINE uint64_t php_fingerprint(Tracer *tracer, PhpFunctions *functions, bool is_compiled)
{
	const TracerObject *function = &functions->function;
	const PhpFunctionHead *head = (const void *)function;
	const PhpLayout *layout = &functions->layout;
	/* A file that a method includes has the method's class. */
	bool is_method = head->name && head->scope;
	uint64_t class = is_method ? tracer_word(tracer, head->scope + PHP_CLASS_NAME) : 0;
	uint64_t file = is_compiled ? object_word(function, layout->code_file) : 0;
	uint32_t first_line = is_compiled ? object_half(function, layout->code_first_line) : 0;
	if (is_method && !class)
		tracer->header.missing_address = head->scope;
	if ((is_method && !class) || (is_compiled && !file) ||
	    !php_find_string(tracer, &functions->parts[PHP_PART_CLASS], class) ||
	    !php_find_string(tracer, &functions->parts[PHP_PART_NAME], head->name) ||
	    !php_find_string(tracer, &functions->parts[PHP_PART_FILE], file))
		return 0;
	uint64_t hash = tracer_mix(tracer->seed, first_line);
	for (int part = 0; part < PHP_PART_COUNT; part++)
		hash = tracer_mix(hash, functions->parts[part].hash);
	hash |= 1;
	return tracer_has_sent(tracer, hash) || php_describe(tracer, functions, hash, first_line)
		       ? hash
		       : 0;
}

TRACER_INLINE PhpCachedFunction *php_known_slot(PhpFunctions *functions, uint64_t address)
{
	return &functions->known[tracer_mix(0, address) >> (64 - PHP_KNOWN_BITS)];
}

/* Fills php_known_slot() for `address`. False if no function is there. */
TRACER_FUNCTION int php_find_function(Tracer *tracer, PhpFunctions *functions, uint64_t address)
{
	if (!tracer || !functions)
		return false;
	const PhpLayout *layout = &functions->layout;
	TracerObject *function = &functions->function;
	const PhpFunctionHead *head = (const void *)function;
	PhpCachedFunction *known = php_known_slot(functions, address);
	if (known->address == address && known->serial == tracer->serial)
		return true;
	/* A built-in is smaller, and may lie at the end of what is in memory. */
	if (!tracer_read(tracer, function, (uint8_t)(layout->code_first_line + 4), address) &&
	    !(tracer_read(tracer, function, sizeof *head, address) && head->kind == PHP_BUILT_IN)) {
		tracer->header.missing_address = address;
		return false;
	}
	bool is_compiled = head->kind == PHP_COMPILED || head->kind == PHP_EVALUATED;
	if (!is_compiled && head->kind != PHP_BUILT_IN)
		return false;
	*known = (PhpCachedFunction){
		.address = address,
		.serial = tracer->serial,
		.code = object_word(function, layout->code_start),
		.code_size = object_half(function, layout->code_length) * sizeof(PhpInstruction),
		.is_compiled = is_compiled,
		.is_internal = head->flags & PHP_TRAMPOLINE || (!is_compiled && !head->name),
	};
	if (!known->is_internal)
		known->fingerprint = php_fingerprint(tracer, functions, is_compiled);
	return true;
}
