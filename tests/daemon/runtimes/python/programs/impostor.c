/*
 * Exports what CPython 3.10 does, and spins with structures that are wrong in one way.
 * Usage: impostor FAULT SECONDS. Built with -DVERSION=PY_VERSION_HEX, it claims that version.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Positions of words. */
enum {
	TYPE = 1,
	LENGTH = 2,
	TYPE_NAME = 3,
	TEXT_STATE = 4,
	TEXT_DATA = 6,
	FIRST_INTERPRETER = 4,
	FIRST_THREAD = 1,
	NEXT_THREAD = 1,
	THREAD_FRAME = 3,
	THREAD_ID = 22,
	PREVIOUS_FRAME = 3,
	FRAME_CODE = 4,
	CODE_FILE = 13,
	CODE_NAME = 14,
	CODE_LINES = 15,
};

enum {
	COMPACT_ASCII = 0xe4,
	WORDS = 80
};

typedef uintptr_t Object[WORDS];

Object _PyRuntime, PyCode_Type, PyUnicode_Type, PyBytes_Type;
int PyConfig_InitPythonConfig, PyCMethod_New, PyAIter_Check;
#ifdef VERSION
const unsigned long Py_Version = VERSION;
#endif

static Object interpreter, thread, frame, code, name, file;
static uintptr_t lines[4096];

static void set_text(uintptr_t *text, const char *characters)
{
	text[TYPE] = (uintptr_t)PyUnicode_Type;
	text[LENGTH] = strlen(characters);
	text[TEXT_STATE] = COMPACT_ASCII;
	strcpy((char *)&text[TEXT_DATA], characters);
}

static void set_up(void)
{
	PyCode_Type[TYPE_NAME] = (uintptr_t) "code";
	PyUnicode_Type[TYPE_NAME] = (uintptr_t) "str";
	PyBytes_Type[TYPE_NAME] = (uintptr_t) "bytes";
	_PyRuntime[FIRST_INTERPRETER] = (uintptr_t)interpreter;
	interpreter[FIRST_THREAD] = (uintptr_t)thread;
	thread[THREAD_ID] = pthread_self();
	thread[THREAD_FRAME] = (uintptr_t)frame;
	frame[FRAME_CODE] = (uintptr_t)code;
	code[TYPE] = (uintptr_t)PyCode_Type;
	code[CODE_FILE] = (uintptr_t)file;
	code[CODE_NAME] = (uintptr_t)name;
	code[CODE_LINES] = (uintptr_t)lines;
	lines[TYPE] = (uintptr_t)PyBytes_Type;
	set_text(name, "plausible");
	set_text(file, "impostor.py");
}

/* Whoever reads it waits until this process ends. */
static uintptr_t page_that_never_comes(void)
{
	int faults = syscall(SYS_userfaultfd, O_CLOEXEC);
	size_t size = getpagesize();
	void *page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = { { (uintptr_t)page, size }, UFFDIO_REGISTER_MODE_MISSING };
	if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){ UFFD_API }) ||
	    ioctl(faults, UFFDIO_REGISTER, &range))
		exit(77);
	return (uintptr_t)page;
}

static void spoil(const char *fault)
{
	if (strcmp(fault, "frame-circle") == 0) {
		frame[PREVIOUS_FRAME] = (uintptr_t)frame;
	} else if (strcmp(fault, "thread-circle") == 0) {
		thread[THREAD_ID] = 0;
		thread[NEXT_THREAD] = (uintptr_t)thread;
	} else if (strcmp(fault, "name-type") == 0) {
		name[TYPE] = (uintptr_t)PyBytes_Type;
	} else if (strcmp(fault, "name-length") == 0) {
		name[LENGTH] = UINTPTR_MAX / 2;
	} else if (strcmp(fault, "code-type") == 0) {
		code[TYPE] = (uintptr_t)PyUnicode_Type;
	} else if (strcmp(fault, "stuck-page") == 0) {
		code[CODE_NAME] = page_that_never_comes();
	}
}

/* The longest name and the longest table of lines, and never the same twice. */
static void flood(void)
{
	static unsigned long serial;
	char text[512];
	snprintf(text, sizeof text, "%0511lu", serial++);
	set_text(name, text);
	set_text(file, text);
	lines[LENGTH] = sizeof lines / 2;
	if (serial == 1)
		memset(&lines[4], 2, sizeof lines / 2);
}

static void scramble(void)
{
	uintptr_t *objects[] = { interpreter, thread, frame, code, name, file, lines };
	enum {
		COUNT = sizeof objects / sizeof *objects
	};
	if (random() % 16 == 0)
		set_up();
	objects[random() % COUNT][random() % 24] =
		random() % 2 ? (uintptr_t)objects[random() % COUNT] : (uintptr_t)random() % 600;
}

__attribute__((noinline)) void _PyEval_EvalFrameDefault(const char *fault, double seconds)
{
	while (clock() < seconds * CLOCKS_PER_SEC) {
		if (strcmp(fault, "flood") == 0)
			flood();
		if (strcmp(fault, "scramble") == 0)
			scramble();
		for (volatile int i = 0; i < 20000; i++)
			continue;
	}
}

int main(int count, char **arguments)
{
	if (count != 3)
		return 2;
	set_up();
	spoil(arguments[1]);
	_PyEval_EvalFrameDefault(arguments[1], atof(arguments[2]));
	return 0;
}
