/* One step out of a compiled method, with all that is inlined in it, or out of a stub. */
#pragma once

#include "daemon/runtimes/java/walk_interpreted.h"

enum {
	JAVA_MAX_INLINED = 128,
	JAVA_MAX_SEARCH = 20,
	JAVA_FIRST_WITH_VIRTUAL_THREADS = 19,
};

/* The first eight bytes of blobs' names. */
#define JAVA_NAME_COMPILED 0x00646f6874656d6e  /* nmethod */
#define JAVA_NAME_WRAPPER 0x6e2065766974616e   /* native nmethod */
#define JAVA_NAME_SAFEPOINT 0x6e696f7065666153 /* SafepointBlob */
#define JAVA_NAME_ROUTINES 0x74756f5262757453  /* StubRoutines */
#define JAVA_NAME_ADAPTERS 0x204932432f433249  /* I2C/C2I adapters */

TRACER_INLINE JavaSite *java_site(JavaWalk *walk)
{
	return &walk->sites[tracer_mix(walk->target.id, walk->pc) >> (64 - JAVA_SITE_BITS)];
}

/*
 * Whether the cached site for `walk->pc` can still be used. Freed code keeps its header until
 * something else is put there, so the block is checked for being in use too.
 */
TRACER_FUNCTION int java_site_is_valid(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return false;
	const JavaLayout *layout = &walk->target.layout;
	const JavaSite *site = java_site(walk);
	if (site->key != (walk->pc ^ walk->target.id) ||
	    (uint32_t)tracer_word(tracer, site->blob + layout->compiled_id) != site->compile_id ||
	    !java_block_is_used(tracer, layout, site->blob))
		return false;
	for (int i = 0; i < JAVA_SITE_FRAMES && i < site->count; i++)
		if (!tracer_has_sent(tracer, site->fingerprints[i]))
			return false;
	return true;
}

TRACER_FUNCTION int java_step_by_site(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return JAVA_STEP_FAILED;
	const JavaSite *site = java_site(walk);
	for (int i = 0; i < JAVA_SITE_FRAMES && i < site->count; i++)
		if (!tracer_add(tracer, TRACE_FRAME, site->fingerprints[i], site->places[i]))
			return JAVA_STEP_TOO_DEEP;
	walk->shape = java_whole_frame(8 * (uint64_t)site->frame_words);
	return java_step_by_shape(tracer, walk);
}

/* Adds a frame to the trace, and to the site that is being filled in. */
TRACER_INLINE bool java_add_compiled(Tracer *tracer, JavaWalk *walk, uint64_t method,
				     uint32_t place)
{
	uint64_t fingerprint = java_find_method(tracer, walk, method)
				       ? java_method_slot(walk, method)->fingerprint
				       : 0;
	JavaSite *site = java_site(walk);
	uint64_t index = at_most(site->count, JAVA_SITE_FRAMES - 1);
	site->fingerprints[index] = fingerprint;
	site->places[index] = place;
	site->count += fingerprint ? 1 : JAVA_SITE_FRAMES + 1;
	return tracer_add(tracer, TRACE_FRAME, fingerprint, place);
}

/* Reads the packed number at `*position` in `walk->object`, and advances `*position`. */
TRACER_INLINE uint32_t java_unpack(const JavaWalk *walk, uint64_t *position)
{
	uint32_t number = 0;
	for (unsigned i = 0; i < 5; i++)
		if (!java_unpack_byte(&number, walk->object.bytes[(*position)++ % 16], i,
				      walk->target.layout.release))
			break;
	return number;
}

/* A scope is the offset of its caller's, the number of its method, and its place. */
TRACER_FUNCTION int java_add_scope(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk ||
	    !tracer_read(tracer, &walk->object, 16, walk->parts[JAVA_PART_SCOPES] + walk->scope))
		return JAVA_STEP_FAILED;
	uint64_t position = 0;
	walk->scope = java_unpack(walk, &position);
	uint64_t index = java_unpack(walk, &position);
	uint32_t place = java_unpack(walk, &position) ?: 1;
	uint64_t method = tracer_word(tracer, walk->parts[JAVA_PART_METADATA] + 8 * (index - 1));
	if (!index)
		return JAVA_STEP_FAILED;
	return java_add_compiled(tracer, walk, method, place) ? JAVA_STEP_TAKEN
							      : JAVA_STEP_TOO_DEEP;
}

/* The scope of the first PcDesc at or after an offset in the code; 0 if there is none. */
TRACER_FUNCTION int java_find_scope(Tracer *tracer, JavaWalk *walk, uint64_t offset)
{
	if (!tracer || !walk)
		return 0;
	uint64_t size = walk->target.layout.pc_desc_size;
	uint64_t *first = &walk->parts[JAVA_PART_PC_DESCS];
	uint32_t left = (walk->parts[JAVA_PART_PC_DESCS_END] - *first) / size;
	if (!left)
		return 0;
	/* The first PcDesc is before all code, and the last one after it. */
	for (int i = 0; i < JAVA_MAX_SEARCH && left > 1; i++, left -= left / 2) {
		uint64_t middle = *first + left / 2 * size;
		int64_t distance = (int32_t)tracer_word(tracer, middle) - (int64_t)offset;
		*first += left / 2 * size & distance >> 63;
	}
	if (*first + size >= walk->parts[JAVA_PART_PC_DESCS_END])
		return 0;
	return (int)(tracer_word(tracer, *first + size) >> 32);
}

TRACER_FUNCTION int java_find_parts(JavaWalk *walk)
{
	for (int i = 0; walk && i < JAVA_PART_COUNT; i++) {
		const JavaPart *part = &walk->target.layout.parts[i];
		uint64_t *found = &walk->parts[i];
		*found = part->pointer ? java_word(&walk->header, part->pointer) : walk->blob;
		if (part->offset)
			*found += java_int(&walk->header, part->offset);
		if (part->short_offset)
			*found += java_short(&walk->header, part->short_offset);
	}
	return true;
}

/* Sets `walk->scope` and `walk->shape`. Gives whether they hold for every frame with this pc. */
TRACER_FUNCTION int java_locate(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return false;
	const JavaLayout *layout = &walk->target.layout;
	java_find_parts(walk);
	uint64_t pc = walk->pc, code = walk->parts[JAVA_PART_CODE];
	bool is_in_stubs = pc >= walk->parts[JAVA_PART_STUBS];
	walk->shape = java_whole_frame(java_blob_frame_size(walk));
	walk->scope = 0;
	if (walk->position == JAVA_AT_RETURN) {
		/* A deoptimised frame returns to a stub, and keeps the address that it had. */
		if (is_in_stubs)
			pc = tracer_word(tracer, walk->sp + java_int(&walk->header,
								     layout->compiled_original_pc));
	} else {
		uint16_t prologue = java_short(&walk->header, layout->blob_frame_complete);
		if (!java_find_method_shape(tracer, walk, pc - code,
					    prologue == UINT16_MAX ? 0 : prologue))
			return false;
		/* A PcDesc describes the code before it. */
		pc += walk->position == JAVA_AT_SAMPLE;
	}
	if (pc - code < walk->parts[JAVA_PART_STUBS] - code)
		walk->scope = (uint32_t)java_find_scope(tracer, walk, pc - code);
	return walk->position == JAVA_AT_RETURN && !is_in_stubs;
}

TRACER_INLINE JavaStep java_step_compiled(Tracer *tracer, JavaWalk *walk)
{
	const JavaLayout *layout = &walk->target.layout;
	bool is_site = java_locate(tracer, walk);
	JavaSite *site = java_site(walk);
	site->key = site->count = 0;
	if (!walk->scope &&
	    !java_add_compiled(tracer, walk, java_word(&walk->header, layout->compiled_method), 0))
		return JAVA_STEP_TOO_DEEP;
	for (int i = 0; walk->scope; i++) {
		JavaStep step =
			i < JAVA_MAX_INLINED ? java_add_scope(tracer, walk) : JAVA_STEP_FAILED;
		if (step != JAVA_STEP_TAKEN)
			return step;
	}
	if (is_site && site->count <= JAVA_SITE_FRAMES && walk->shape.size / 8 <= UINT16_MAX) {
		site->key = walk->pc ^ walk->target.id;
		site->blob = walk->blob;
		site->compile_id = java_int(&walk->header, layout->compiled_id);
		site->frame_words = walk->shape.size / 8;
	}
	return java_step_by_shape(tracer, walk);
}

TRACER_FUNCTION int java_step_stub(Tracer *tracer, JavaWalk *walk, uint64_t name)
{
	if (!tracer || !walk)
		return JAVA_STEP_FAILED;
	bool is_sample = walk->position == JAVA_AT_SAMPLE;
	/*
	 * StubRoutines call no method, so a method returns to one only at the barrier that thaws a
	 * virtual thread's callers.
	 */
	if (!is_sample && !walk->follows_stub && name == JAVA_NAME_ROUTINES &&
	    walk->target.layout.release >= JAVA_FIRST_WITH_VIRTUAL_THREADS)
		return JAVA_STEP_AT_BARRIER;
	if (!tracer_add_stub(tracer, java_blob_name(walk)))
		return JAVA_STEP_TOO_DEEP;
	if (is_sample && name == JAVA_NAME_ADAPTERS)
		return java_step_adapter(tracer, walk);
	if (!is_sample || !java_find_stub_shape(tracer, walk)) {
		walk->shape = java_whole_frame(java_blob_frame_size(walk));
		if (!walk->shape.size)
			walk->shape = java_frame_by_pointer(walk);
	}
	JavaStep step = java_step_by_shape(tracer, walk);
	if (name == JAVA_NAME_SAFEPOINT)
		walk->position = JAVA_AT_POLL;
	return step;
}

/* For a pc in the code cache, outside the interpreter. */
TRACER_INLINE JavaStep java_step_blob(Tracer *tracer, JavaWalk *walk)
{
	JavaStep step;
	bool is_stub = false;
	if (walk->position == JAVA_AT_RETURN && java_site_is_valid(tracer, walk)) {
		step = java_step_by_site(tracer, walk);
	} else if (!java_find_blob(tracer, walk, walk->pc)) {
		return JAVA_STEP_FAILED;
	} else {
		uint64_t name = java_read_word(tracer, java_blob_name(walk));
		if (!name)
			return JAVA_STEP_FAILED;
		is_stub = name != JAVA_NAME_COMPILED && name != JAVA_NAME_WRAPPER;
		step = is_stub ? (JavaStep)java_step_stub(tracer, walk, name)
			       : java_step_compiled(tracer, walk);
	}
	walk->follows_stub = is_stub;
	return step;
}
