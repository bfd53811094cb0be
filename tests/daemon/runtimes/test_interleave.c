#include "daemon/runtimes/interleave.h"
#include "tests/unit.h"

/* From 3.12 on, Python's loop links in an entry of its own before the first function's frame. */
TEST(a_trace_with_an_anchor_and_no_frame_counts_as_missed)
{
	Interpreter interpreter = { .loop[0] = { 0x1000, 0x2000 } };
	Image program = { .info.kind = IMAGE_USER };
	Frame frames[4] = { { .image = &program }, { .image = &program } };
	UserFrame places[] = { { .address = 0x1800, .stack_pointer = 0x7000 },
			       { .address = 0x3000, .stack_pointer = 0x7100, .is_return = true } };
	MixedStack stack = { .frames = frames, .depth = 2, .room = 4, .places = places };
	struct {
		TraceHeader header;
		TraceEntry anchor;
	} trace = { { .size = sizeof(TraceEntry) }, { .kind = TRACE_ANCHOR, .value = 0x7040 } };
	g_autoptr(GBytes) bytes = g_bytes_new(&trace, sizeof trace);
	ck_assert_ptr_nonnull(interpreter_own_trace(&interpreter, bytes));

	ck_assert_int_eq(interleave(&stack, &interpreter, bytes, NULL), INTERLEAVE_MISSED);
	ck_assert_uint_eq(stack.depth, 2);
}
