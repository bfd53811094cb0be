/* Built against one CPython's headers, it prints that version's row of python/layouts.c. */
#define Py_BUILD_CORE 1
#include <Python.h>

#include <frameobject.h>
#include <internal/pycore_pystate.h>
#if PY_MINOR_VERSION >= 9
#include <internal/pycore_interp.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#include <internal/pycore_runtime.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#include <stddef.h>

#define VALUE(name, value) printf(".%s = %d,\n", #name, (int)(value))
#define OFFSET(name, Type, member) VALUE(name, offsetof(Type, member))

static void print_threads(void)
{
	OFFSET(first_interpreter, _PyRuntimeState, interpreters.head);
	OFFSET(interpreter_next, PyInterpreterState, next);
#if PY_MINOR_VERSION >= 11
	OFFSET(interpreter_threads, PyInterpreterState, threads.head);
#else
	OFFSET(interpreter_threads, PyInterpreterState, tstate_head);
#endif
	OFFSET(thread_next, PyThreadState, next);
	OFFSET(thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION >= 13
	OFFSET(thread_frame, PyThreadState, current_frame);
#elif PY_MINOR_VERSION >= 11
	OFFSET(thread_frame, PyThreadState, cframe);
	OFFSET(cframe_frame, _PyCFrame, current_frame);
	OFFSET(cframe_previous, _PyCFrame, previous);
#else
	OFFSET(thread_frame, PyThreadState, frame);
#endif
}

static void print_frame(void)
{
#if PY_MINOR_VERSION >= 11
	OFFSET(frame_size, _PyInterpreterFrame, localsplus);
	OFFSET(frame_previous, _PyInterpreterFrame, previous);
	OFFSET(frame_owner, _PyInterpreterFrame, owner);
#else
	OFFSET(frame_size, PyFrameObject, f_iblock);
	OFFSET(frame_previous, PyFrameObject, f_back);
	OFFSET(frame_code, PyFrameObject, f_code);
	OFFSET(frame_instruction, PyFrameObject, f_lasti);
#endif
#if PY_MINOR_VERSION >= 13
	OFFSET(frame_code, _PyInterpreterFrame, f_executable);
	OFFSET(frame_instruction, _PyInterpreterFrame, instr_ptr);
#elif PY_MINOR_VERSION >= 11
	OFFSET(frame_code, _PyInterpreterFrame, f_code);
	OFFSET(frame_instruction, _PyInterpreterFrame, prev_instr);
#endif
#if PY_MINOR_VERSION == 11
	OFFSET(frame_is_entry, _PyInterpreterFrame, is_entry);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
	OFFSET(frame_copy, _PyInterpreterFrame, tlbc_index);
	OFFSET(code_copies, PyCodeObject, co_tlbc);
#endif
}

static void print_code(void)
{
	OFFSET(code_file, PyCodeObject, co_filename);
	OFFSET(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION >= 11
	OFFSET(code_size, PyCodeObject, co_code_adaptive);
	OFFSET(code_name, PyCodeObject, co_qualname);
	OFFSET(code_first_traceable, PyCodeObject, _co_firsttraceable);
#else
	VALUE(code_size, sizeof(PyCodeObject));
	OFFSET(code_name, PyCodeObject, co_name);
#endif
#if PY_MINOR_VERSION >= 10
	OFFSET(code_lines, PyCodeObject, co_linetable);
#else
	OFFSET(code_lines, PyCodeObject, co_lnotab);
#endif
}

static void print_objects(void)
{
	PyASCIIObject text = { .state.kind = 1 };
	uint32_t state;
	memcpy(&state, &text.state, sizeof state);
	OFFSET(object_type, PyObject, ob_type);
	OFFSET(object_length, PyASCIIObject, length);
	OFFSET(type_name, PyTypeObject, tp_name);
	OFFSET(bytes_data, PyBytesObject, ob_sval);
	OFFSET(text_state, PyASCIIObject, state);
	VALUE(text_kind_bit, __builtin_ctz(state));
	VALUE(ascii_data, sizeof(PyASCIIObject));
	VALUE(text_data, sizeof(PyCompactUnicodeObject));
}

int main(void)
{
	VALUE(minor, PY_MINOR_VERSION);
#ifdef Py_GIL_DISABLED
	VALUE(free_threaded, 1);
#endif
	print_threads();
	print_frame();
	print_code();
	print_objects();
}
