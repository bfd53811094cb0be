/*
 * Identifies a method by what it holds. Its address says nothing: after a class is unloaded, the
 * JVM puts the methods of the next in the same place.
 */
#pragma once

#include "daemon/runtimes/java/walk_state.h"

enum {
	/* With the sizes of the code and the table, this much tells two tables of lines apart. */
	JAVA_HASHED_LINES = 64,
	JAVA_HAS_LINES = 1, /* a flag of a ConstMethod */
};

TRACER_FUNCTION int java_find_text(Tracer *tracer, JavaWalk *walk, JavaText *text, uint64_t symbol)
{
	if (!tracer || !walk || !text || !symbol)
		return false;
	const JavaLayout *layout = &walk->target.layout;
	tracer->words[0] = 0;
	if (!java_read(tracer, tracer->words, 2, symbol + layout->symbol_length))
		return false;
	text->length = tracer->words[0];
	text->address = symbol + layout->symbol_text;
	tracer->hash = tracer_mix(tracer->seed, text->length);
	if (!tracer_hash(tracer, text->address, text->length))
		return false;
	text->hash = tracer->hash;
	return true;
}

TRACER_INLINE uint64_t java_pool_entry(Tracer *tracer, const JavaWalk *walk, uint64_t index)
{
	if (!index || index >= walk->pool_length)
		return 0;
	return java_read_word(tracer, walk->pool + walk->target.layout.pool_size + 8 * index);
}

/* Finds the names of the class that a constant pool belongs to, and of its source file. */
TRACER_FUNCTION int java_find_class(Tracer *tracer, JavaWalk *walk, uint64_t pool)
{
	if (!tracer || !walk)
		return false;
	const JavaLayout *layout = &walk->target.layout;
	if (pool == walk->pool && walk->pool_serial == tracer->serial)
		return true;
	walk->pool = pool;
	walk->pool_serial = 0;
	if (!java_read_object(tracer, &walk->object, layout->pool_size, pool))
		return false;
	walk->pool_length = java_int(&walk->object, layout->pool_length);
	uint64_t class = java_word(&walk->object, layout->pool_class);
	uint16_t file = layout->pool_file ? java_short(&walk->object, layout->pool_file)
					  : java_read_word(tracer, class + layout->class_file);
	walk->file = (JavaText){ 0 };
	if (!java_find_text(tracer, walk, &walk->class,
			    java_read_word(tracer, class + layout->class_name)) ||
	    (file &&
	     !java_find_text(tracer, walk, &walk->file, java_pool_entry(tracer, walk, file))))
		return false;
	walk->pool_serial = tracer->serial;
	return true;
}

TRACER_INLINE uint8_t *java_copy(Tracer *tracer, uint8_t *to, uint64_t address, uint64_t size,
				 uint64_t limit)
{
	size = at_most(size, limit);
	return !size || java_read(tracer, to, size, address) ? to + size : 0;
}

TRACER_INLINE uint8_t *java_copy_text(Tracer *tracer, uint8_t *to, const JavaText *text)
{
	return to ? java_copy(tracer, to, text->address, text->length, JAVA_MAX_TEXT) : 0;
}

TRACER_FUNCTION int java_describe(Tracer *tracer, JavaWalk *walk, uint64_t fingerprint)
{
	uint8_t *room = tracer ? tracer_function_room(tracer) : 0;
	if (!room || !walk)
		return false;
	*(JavaFunction *)room =
		(JavaFunction){ walk->class.length, walk->name.length, walk->file.length,
				walk->lines_size, walk->target.layout.release };
	uint8_t *end = java_copy_text(tracer, room + sizeof(JavaFunction), &walk->class);
	end = java_copy_text(tracer, java_copy_text(tracer, end, &walk->name), &walk->file);
	if (!end || !(end = java_copy(tracer, end, walk->lines, walk->lines_size, JAVA_MAX_LINES)))
		return false;
	tracer_add_function(tracer, fingerprint, end - room);
	return true;
}

/*
 * The fingerprint of the method whose ConstMethod is in `walk->object`, or 0. It describes the
 * method in the trace, unless that has been sent.
 */
TRACER_INLINE uint64_t java_fingerprint(Tracer *tracer, JavaWalk *walk, const JavaMethod *method)
{
	const JavaLayout *layout = &walk->target.layout;
	const JavaObject *object = &walk->object;
	uint64_t name = java_short(object, layout->const_name);
	uint64_t rest = 8 * (uint64_t)java_int(object, layout->const_words) - layout->const_size -
			method->code_size;
	bool has_lines = java_short(object, layout->const_flags) & JAVA_HAS_LINES;
	walk->lines = method->code + method->code_size;
	walk->lines_size = has_lines ? at_most(rest, JAVA_MAX_LINES) : 0;
	if (!java_find_class(tracer, walk, java_word(object, layout->const_pool)) ||
	    !java_find_text(tracer, walk, &walk->name, java_pool_entry(tracer, walk, name)))
		return 0;
	tracer->hash =
		tracer_mix(tracer_mix(walk->class.hash, walk->lines_size << 16 | method->code_size),
			   walk->name.hash);
	tracer->hash = tracer_mix(tracer->hash, walk->file.hash);
	if (!tracer_hash(tracer, walk->lines, at_most(walk->lines_size, JAVA_HASHED_LINES)))
		return 0;
	uint64_t hash = tracer->hash | 1;
	return tracer_has_sent(tracer, hash) || java_describe(tracer, walk, hash) ? hash : 0;
}

TRACER_INLINE JavaMethod *java_method_slot(JavaWalk *walk, uint64_t address)
{
	return &walk->methods[tracer_mix(0, address) >> (64 - JAVA_METHOD_BITS)];
}

/* Fills java_method_slot() for `address`. False if no Method can be read there. */
TRACER_FUNCTION int java_find_method(Tracer *tracer, JavaWalk *walk, uint64_t address)
{
	if (!tracer || !walk || !address || address % 8)
		return false;
	const JavaLayout *layout = &walk->target.layout;
	JavaMethod *method = java_method_slot(walk, address);
	if (method->address == address && method->serial == tracer->serial)
		return true;
	uint64_t constant = java_read_word(tracer, address + layout->method_const);
	if (!constant || constant % 8 ||
	    !java_read_object(tracer, &walk->object, layout->const_size, constant))
		return false;
	method->address = address;
	method->serial = tracer->serial;
	method->code = constant + layout->const_size;
	method->code_size = java_short(&walk->object, layout->const_code_size);
	method->fingerprint = java_fingerprint(tracer, walk, method);
	return true;
}
