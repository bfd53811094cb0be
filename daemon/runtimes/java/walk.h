/*
 * Walks the frames of a HotSpot thread. They lie on the native stack in stretches. The JVM entered
 * each stretch through its call stub, whose frame notes where the previous stretch had left Java.
 */
#pragma once

#include "daemon/runtimes/java/walk_compiled.h"
#include "daemon/runtimes/java/walk_start.h"

enum {
	JAVA_GO_ON,
	JAVA_STOP
};

TRACER_INLINE int java_open_stretch(Tracer *tracer, JavaWalk *walk)
{
	walk->follows_stub = true;
	return tracer_open_stretch(tracer, walk->sp) ? JAVA_GO_ON : JAVA_STOP;
}

TRACER_INLINE int java_cut(Tracer *tracer, CutReason reason)
{
	/*
	 * A wrong step shows only later, so after CUT_RUNTIME_FRAME no frame of the stretch is
	 * trusted but the innermost.
	 */
	if (reason != CUT_RUNTIME_FRAME)
		tracer_keep_frames(tracer);
	tracer_stretch(tracer)->cut = reason;
	return JAVA_STOP;
}

TRACER_FUNCTION int java_leave_call_stub(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return JAVA_STOP;
	uint64_t wrapper = tracer_word(tracer, walk->fp + 8 * JAVA_CALL_WRAPPER_SLOT);
	walk->shape = java_frame_by_pointer(walk);
	if (wrapper - walk->fp >= JAVA_LARGEST_FRAME ||
	    java_step_by_shape(tracer, walk) != JAVA_STEP_TAKEN)
		return java_cut(tracer, CUT_RUNTIME_FRAME);
	tracer_close_stretch(tracer, walk->pc, walk->sp, walk->fp);
	if (!java_start_at_anchor(tracer, walk, wrapper + walk->target.layout.call_anchor))
		return JAVA_STOP;
	return java_open_stretch(tracer, walk);
}

/* Native code calls stubs too: the JVM for its own work, and a library to call back into Java. */
TRACER_FUNCTION int java_leave_code_cache(Tracer *tracer, JavaWalk *walk)
{
	if (!tracer || !walk)
		return JAVA_STOP;
	if (!walk->follows_stub)
		return java_cut(tracer, CUT_RUNTIME_FRAME);
	tracer_close_stretch(tracer, walk->pc, walk->sp, walk->fp);
	return java_start_at_thread(tracer, walk) ? java_open_stretch(tracer, walk) : JAVA_STOP;
}

static long java_visit_frame(uint64_t index, TracerLoop *loop)
{
	Tracer *tracer = loop->tracer;
	JavaWalk *walk = loop->walk;
	JavaStep step;
	if (walk->pc == walk->call_stub_return)
		return tracer_stop_if(java_leave_call_stub(tracer, walk) != JAVA_GO_ON);
	if (java_is_interpreter(walk, walk->pc)) {
		step = java_step_interpreted(tracer, walk);
		walk->follows_stub = false;
	} else if (java_is_code(walk, walk->pc)) {
		step = java_step_blob(tracer, walk);
	} else {
		return tracer_stop_if(java_leave_code_cache(tracer, walk) != JAVA_GO_ON);
	}
	if (index == 0 &&
	    tracer_stretch(tracer)->sp == tracer->registers.values[machine_sp(HOST_MACHINE)])
		tracer_keep_frames(tracer);
	if (step == JAVA_STEP_TAKEN)
		return JAVA_GO_ON;
	return java_cut(tracer, step == JAVA_STEP_TOO_DEEP     ? CUT_TOO_DEEP
				: step == JAVA_STEP_AT_BARRIER ? CUT_VIRTUAL_THREAD
							       : CUT_RUNTIME_FRAME);
}

TRACER_FUNCTION int java_walk(Tracer *tracer, JavaWalk *walk, const JavaTarget *target)
{
	if (!tracer || !walk || !target)
		return false;
	if (walk->target.id != target->id) {
		walk->target = *target;
		/* A JVM that is to write a perf map gets its names from that. */
		if ((target->writes_perf_map &&
		     (uint8_t)tracer_word(tracer, target->writes_perf_map)) ||
		    !java_find_code_cache(tracer, walk)) {
			walk->target.id = 0;
			return false;
		}
	}
	walk->interpreter_size = (uint32_t)tracer_word(
		tracer, walk->interpreter_queue + walk->target.layout.queue_size);
	if (java_start(tracer, walk) && java_open_stretch(tracer, walk) == JAVA_GO_ON)
		tracer_repeat(TRACE_MAX_FRAMES + 2 * TRACE_MAX_STRETCHES, java_visit_frame,
			      &(TracerLoop){ tracer, walk });
	return true;
}
