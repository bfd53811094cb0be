/* What the targets of runtimes share: the input as a process's memory, traced and then named. */
#pragma once

#include "daemon/runtimes/merge.h"
#include "daemon/runtimes/user_tracer.h"
#include "tests/fuzz/fuzz.h"

/* The input lies at address 0, and this is the address of the thread. */
#define FUZZ_THREAD 0x7000

static inline bool fuzz_read(void *memory, void *buffer, size_t size, uint64_t address)
{
	Cursor cursor = *(const Cursor *)memory;
	cursor_skip(&cursor, address);
	const uint8_t *bytes = cursor_bytes(&cursor, size);
	if (bytes && address)
		memcpy(buffer, bytes, size);
	return bytes && address;
}

static inline Image *fuzz_wrap(const ImageInfo *info, FunctionList *list)
{
	return image_new(info, list, (GDestroyNotify)function_list_free);
}

static inline void fuzz_check_names(const MixedStack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		const Frame *frame = &stack->frames[i];
		Function function;
		if (frame->image->info.kind != IMAGE_RUNTIME || !frame->offset)
			continue;
		g_assert_true(function_list_find(frame->image->owner, frame->offset, &function));
		g_assert_true(*function.name && g_utf8_validate(function.name, -1, NULL));
		g_assert_true(g_utf8_validate(function.file, -1, NULL));
	}
}

/* The words from address 0x20 on are the pc, the stack pointer, the frame pointer and the rest. */
static inline void fuzz_registers(Cursor memory, Registers *registers)
{
	cursor_skip(&memory, 0x20);
	registers->pc = cursor_u64(&memory);
	uint64_t sp = cursor_u64(&memory), fp = cursor_u64(&memory), rest = cursor_u64(&memory);
	for (size_t i = 0; i < MACHINE_MAX_REGISTERS; i++)
		registers->values[i] = rest;
	registers->values[machine_sp(HOST_MACHINE)] = sp;
	registers->values[machine_fp(HOST_MACHINE)] = fp;
	registers->known = UINT32_MAX;
}

/* The native stack is cut, and has two frames of the interpreter's loop. */
static inline void fuzz_trace(const RuntimeTarget *target, const uint8_t *data, size_t size)
{
	Cursor memory = cursor_over(data, size);
	TraceRequest request = { .target = target,
				 .tid = 1,
				 .thread_pointer = FUZZ_THREAD,
				 .memory = { fuzz_read, &memory } };
	fuzz_registers(memory, &request.registers);
	g_autoptr(UserTracer) tracer = user_tracer_new();
	g_autoptr(GBytes) raw = user_tracer_trace(tracer, &request);
	g_autoptr(FunctionCache) functions = function_cache_new(&request.keys, fuzz_wrap, 1 << 20);
	g_autoptr(GBytes) trace =
		function_cache_learn(functions, g_bytes_get_data(raw, NULL), g_bytes_get_size(raw));

	Image *native = image_new(&(ImageInfo){ IMAGE_USER, .path = "native" }, NULL, NULL);
	const UserFrame places[] = { { .address = 1, .stack_pointer = 0x100 },
				     { .address = 2, .stack_pointer = 0x1000 } };
	Frame frames[STACK_MAX_DEPTH] = { { .image = native }, { .image = native } };
	MixedStack stack = { .frames = frames,
			     .depth = G_N_ELEMENTS(places),
			     .room = G_N_ELEMENTS(frames),
			     .cut = CUT_UNKNOWN,
			     .places = places };
	runtime_merge(&stack, &(Interpreter){ *target, .loop = { { 1, 3 } } }, trace, functions);
	fuzz_check_names(&stack);
	image_unref(native);
}
