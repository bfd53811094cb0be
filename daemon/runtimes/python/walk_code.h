/*
 * Identifies a code object by what it holds. Its address says nothing: CPython puts the next code
 * object, with its name and its file, where the last one was freed.
 */
#pragma once

#include "daemon/runtimes/python/layout.h"
#include "daemon/runtimes/tracer.h"

enum {
	PYTHON_CODE_BITS = 6,
	/*
	 * With their length, this many bytes tell two tables of lines apart where all else is
	 * alike.
	 */
	PYTHON_HASHED_LINES = 128,
};

/* The characters of a str, or the bytes of a bytes. */
typedef struct PythonString {
	uint64_t object, data;
	uint64_t hash;
	TraceText part;
} PythonString;

typedef struct {
	uint64_t address;
	uint64_t serial;      /* of the trace that filled it; stale in any other */
	uint64_t fingerprint; /* 0 when its strings cannot be read */
	uint64_t copies;
	uint64_t first_traceable; /* in bytes */
} PythonCode;

typedef struct PythonCodes {
	PythonTarget target; /* with the process's addresses */
	TracerObject code, object;
	PythonString name, file, lines;
	PythonCode known[1 << PYTHON_CODE_BITS];
} PythonCodes;

/* A program that embeds libpython may have moved a type into its own data, name and all. */
TRACER_FUNCTION int python_is_type(Tracer *tracer, PythonCodes *codes, uint64_t address,
				   PythonType type)
{
	if (!tracer || !codes)
		return false;
	uint64_t *known = &codes->target.types[at_most(type, PYTHON_TYPE_COUNT - 1)];
	if (address == *known)
		return true;
	uint64_t name = tracer_word(tracer, address + codes->target.layout.type_name);
	if (!name || name != tracer_word(tracer, *known + codes->target.layout.type_name))
		return false;
	*known = address;
	return true;
}

TRACER_INLINE bool python_read_object(Tracer *tracer, PythonCodes *codes, TracerObject *object,
				      uint8_t size, uint64_t address, PythonType type)
{
	if (tracer_read(tracer, object, size, address))
		return python_is_type(tracer, codes,
				      object_word(object, codes->target.layout.object_type), type);
	tracer->header.missing_address = address;
	return false;
}

TRACER_FUNCTION int python_find_string(Tracer *tracer, PythonCodes *codes, PythonString *string,
				       uint64_t address, PythonType type)
{
	enum {
		KIND = 7,
		COMPACT = 8,
		ASCII = 16
	};
	if (!tracer || !codes || !string)
		return false;
	const PythonLayout *layout = &codes->target.layout;
	uint8_t start = type == PYTHON_TEXT ? layout->ascii_data : layout->bytes_data;
	string->object = 0;
	if (!python_read_object(tracer, codes, &codes->object, start, address, type))
		return false;
	uint64_t length = object_word(&codes->object, layout->object_length);
	uint64_t width = 1, limit = PYTHON_MAX_LINES, hashed = PYTHON_HASHED_LINES;
	if (type == PYTHON_TEXT) {
		uint32_t state =
			object_half(&codes->object, layout->text_state) >> layout->text_kind_bit;
		width = state & KIND;
		if (!(state & COMPACT) || (width != 1 && width != 2 && width != 4))
			return false;
		start = state & ASCII ? start : layout->text_data;
		limit = hashed = PYTHON_MAX_TEXT;
	}
	if (length > INT32_MAX)
		return false;
	uint64_t size = length * width;
	string->part = (TraceText){ size < limit ? size : limit, width, size > limit };
	string->data = address + start;
	tracer->hash = tracer_mix(tracer->seed, length << 8 | width);
	if (!tracer_hash(tracer, string->data, size < hashed ? size : hashed))
		return false;
	string->hash = tracer->hash;
	string->object = address;
	return true;
}

TRACER_INLINE uint8_t *python_copy(Tracer *tracer, uint8_t *to, const PythonString *string,
				   uint64_t limit)
{
	uint64_t size = at_most(string->part.size, limit);
	if (tracer_read(tracer, to, size, string->data))
		return to + size;
	tracer->header.missing_address = string->data;
	return 0;
}

TRACER_FUNCTION int python_describe(Tracer *tracer, PythonCodes *codes, uint64_t fingerprint)
{
	uint8_t *room = tracer ? tracer_function_room(tracer) : 0;
	if (!room || !codes)
		return false;
	const PythonLayout *layout = &codes->target.layout;
	PythonFunction function = { object_half(&codes->code, layout->code_first_line),
				    layout->minor, codes->name.part, codes->file.part,
				    codes->lines.part };
	*(PythonFunction *)room = function;
	room += sizeof function;
	if (!(room = python_copy(tracer, room, &codes->name, PYTHON_MAX_TEXT)) ||
	    !(room = python_copy(tracer, room, &codes->file, PYTHON_MAX_TEXT)) ||
	    !python_copy(tracer, room, &codes->lines, PYTHON_MAX_LINES))
		return false;
	tracer_add_function(tracer, fingerprint,
			    sizeof function + function.name.size + function.file.size +
				    function.lines.size);
	return true;
}

/*
 * The fingerprint of `codes->code`, or 0. It describes the function in the trace, unless that has
 * been sent.
 */
TRACER_INLINE uint64_t python_fingerprint(Tracer *tracer, PythonCodes *codes)
{
	const PythonLayout *layout = &codes->target.layout;
	const TracerObject *code = &codes->code;
	uint64_t file = object_word(code, layout->code_file);
	if (!python_find_string(tracer, codes, &codes->name, object_word(code, layout->code_name),
				PYTHON_TEXT) ||
	    !python_find_string(tracer, codes, &codes->lines, object_word(code, layout->code_lines),
				PYTHON_BYTES) ||
	    ((!file || file != codes->file.object) &&
	     !python_find_string(tracer, codes, &codes->file, file, PYTHON_TEXT)))
		return 0;
	uint64_t hash = tracer_mix(codes->name.hash,
				   (uint64_t)object_half(code, layout->code_first_line) << 8 |
					   layout->minor);
	hash = tracer_mix(tracer_mix(hash, codes->file.hash), codes->lines.hash) | 1;
	return tracer_has_sent(tracer, hash) || python_describe(tracer, codes, hash) ? hash : 0;
}

TRACER_INLINE PythonCode *python_code_slot(PythonCodes *codes, uint64_t address)
{
	return &codes->known[tracer_mix(0, address) >> (64 - PYTHON_CODE_BITS)];
}

/* Fills python_code_slot() for `address`. False if no code object is there. */
TRACER_FUNCTION int python_find_code(Tracer *tracer, PythonCodes *codes, uint64_t address)
{
	if (!tracer || !codes)
		return false;
	const PythonLayout *layout = &codes->target.layout;
	PythonCode *code = python_code_slot(codes, address);
	if (code->address == address && code->serial == tracer->serial)
		return true;
	if (!python_read_object(tracer, codes, &codes->code, layout->code_size, address,
				PYTHON_CODE))
		return false;
	code->address = address;
	code->serial = tracer->serial;
	code->copies = object_word(&codes->code, layout->code_copies);
	code->first_traceable =
		2 * (uint64_t)object_half(&codes->code, layout->code_first_traceable);
	code->fingerprint = python_fingerprint(tracer, codes);
	return true;
}
