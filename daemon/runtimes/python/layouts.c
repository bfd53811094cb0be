/*
 * Each row is what tests/daemon/runtimes/python/print_layout.c prints when it is built against that
 * version's headers. They hold for x86-64 and arm64 alike.
 */
#include "daemon/runtimes/python/python.h"

// clang-format off
static const PythonLayout layouts[] = {
	{ .minor = 8, .first_interpreter = 32, .interpreter_threads = 8, .thread_next = 8,
	  .thread_id = 176, .thread_frame = 24, .frame_size = 112, .frame_previous = 24,
	  .frame_code = 32, .frame_instruction = 104, .code_file = 104, .code_first_line = 40,
	  .code_size = 176, .code_name = 112, .code_lines = 120, .object_type = 8,
	  .object_length = 16, .type_name = 24, .bytes_data = 32, .text_state = 32,
	  .text_kind_bit = 2, .ascii_data = 48, .text_data = 72 },
	{ .minor = 9, .first_interpreter = 32, .interpreter_threads = 8, .thread_next = 8,
	  .thread_id = 176, .thread_frame = 24, .frame_size = 112, .frame_previous = 24,
	  .frame_code = 32, .frame_instruction = 104, .code_file = 104, .code_first_line = 40,
	  .code_size = 176, .code_name = 112, .code_lines = 120, .object_type = 8,
	  .object_length = 16, .type_name = 24, .bytes_data = 32, .text_state = 32,
	  .text_kind_bit = 2, .ascii_data = 48, .text_data = 72 },
	{ .minor = 10, .first_interpreter = 32, .interpreter_threads = 8, .thread_next = 8,
	  .thread_id = 176, .thread_frame = 24, .frame_size = 104, .frame_previous = 24,
	  .frame_code = 32, .frame_instruction = 96, .code_file = 104, .code_first_line = 40,
	  .code_size = 176, .code_name = 112, .code_lines = 120, .object_type = 8,
	  .object_length = 16, .type_name = 24, .bytes_data = 32, .text_state = 32,
	  .text_kind_bit = 2, .ascii_data = 48, .text_data = 72 },
	{ .minor = 11, .first_interpreter = 40, .interpreter_threads = 16, .thread_next = 8,
	  .thread_id = 152, .thread_frame = 56, .cframe_frame = 8, .cframe_previous = 16,
	  .frame_size = 72, .frame_previous = 48, .frame_owner = 69, .frame_code = 32,
	  .frame_instruction = 56, .frame_is_entry = 68, .code_file = 112, .code_first_line = 72,
	  .code_size = 184, .code_name = 128, .code_first_traceable = 168, .code_lines = 136,
	  .object_type = 8, .object_length = 16, .type_name = 24, .bytes_data = 32,
	  .text_state = 32, .text_kind_bit = 2, .ascii_data = 48, .text_data = 72 },
	{ .minor = 12, .first_interpreter = 40, .interpreter_threads = 72, .thread_next = 8,
	  .thread_id = 136, .thread_frame = 56, .cframe_previous = 8, .frame_size = 72,
	  .frame_previous = 8, .frame_owner = 70, .frame_instruction = 56, .code_file = 112,
	  .code_first_line = 68, .code_size = 192, .code_name = 128, .code_first_traceable = 176,
	  .code_lines = 136, .object_type = 8, .object_length = 16, .type_name = 24,
	  .bytes_data = 32, .text_state = 32, .text_kind_bit = 2, .ascii_data = 40,
	  .text_data = 56 },
	{ .minor = 13, .first_interpreter = 632, .interpreter_next = 7264,
	  .interpreter_threads = 7344, .thread_next = 8, .thread_id = 152, .thread_frame = 72,
	  .frame_size = 72, .frame_previous = 8, .frame_owner = 70, .frame_instruction = 56,
	  .code_file = 112, .code_first_line = 68, .code_size = 200, .code_name = 128,
	  .code_first_traceable = 184, .code_lines = 136, .object_type = 8, .object_length = 16,
	  .type_name = 24, .bytes_data = 32, .text_state = 32, .text_kind_bit = 2,
	  .ascii_data = 40, .text_data = 56 },
	{ .minor = 13, .free_threaded = 1, .first_interpreter = 632, .interpreter_next = 7264,
	  .interpreter_threads = 7344, .thread_next = 8, .thread_id = 152, .thread_frame = 72,
	  .frame_size = 72, .frame_previous = 8, .frame_owner = 70, .frame_instruction = 56,
	  .code_file = 128, .code_first_line = 84, .code_size = 216, .code_name = 144,
	  .code_first_traceable = 200, .code_lines = 152, .object_type = 24, .object_length = 32,
	  .type_name = 40, .bytes_data = 48, .text_state = 48, .text_kind_bit = 2,
	  .ascii_data = 56, .text_data = 72 },
	{ .minor = 14, .first_interpreter = 808, .interpreter_next = 7272,
	  .interpreter_threads = 7344, .thread_next = 8, .thread_id = 152, .thread_frame = 72,
	  .frame_size = 80, .frame_previous = 8, .frame_owner = 74, .frame_instruction = 56,
	  .code_file = 112, .code_first_line = 68, .code_size = 208, .code_name = 128,
	  .code_first_traceable = 192, .code_lines = 136, .object_type = 8, .object_length = 16,
	  .type_name = 24, .bytes_data = 32, .text_state = 32, .text_kind_bit = 2,
	  .ascii_data = 40, .text_data = 56 },
	{ .minor = 14, .free_threaded = 1, .first_interpreter = 808, .interpreter_next = 7272,
	  .interpreter_threads = 7344, .thread_next = 8, .thread_id = 152, .thread_frame = 72,
	  .frame_size = 80, .frame_previous = 8, .frame_owner = 78, .frame_instruction = 56,
	  .frame_copy = 72, .code_copies = 224, .code_file = 128, .code_first_line = 84,
	  .code_size = 232, .code_name = 144, .code_first_traceable = 208, .code_lines = 152,
	  .object_type = 24, .object_length = 32, .type_name = 40, .bytes_data = 48,
	  .text_state = 48, .text_kind_bit = 8, .ascii_data = 56, .text_data = 72 },
};
// clang-format on

const PythonLayout *python_layout_find(unsigned minor, bool free_threaded)
{
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (layouts[i].minor == minor && layouts[i].free_threaded == free_threaded)
			return &layouts[i];
	return NULL;
}
