/* Recognises CPython and its version by the symbols that it exports even when it is stripped. */
#include "daemon/runtimes/elf_lookup.h"
#include "daemon/runtimes/python/python.h"

enum {
	LOOP,
	RUNTIME,
	CODE_TYPE,
	TEXT_TYPE,
	BYTES_TYPE,
	VERSION_NUMBER,
	FROM_3_8,
	FROM_3_9,
	FROM_3_10,
	SYMBOL_COUNT
};

static const char *const symbol_names[SYMBOL_COUNT] = {
	[LOOP] = "_PyEval_EvalFrameDefault",
	[RUNTIME] = "_PyRuntime",
	[CODE_TYPE] = "PyCode_Type",
	[TEXT_TYPE] = "PyUnicode_Type",
	[BYTES_TYPE] = "PyBytes_Type",
	[VERSION_NUMBER] = "Py_Version", /* from 3.11 */
	[FROM_3_8] = "PyConfig_InitPythonConfig",
	[FROM_3_9] = "PyCMethod_New",
	[FROM_3_10] = "PyAIter_Check",
};

/* Positions in _Py_DebugOffsets, the words with which _PyRuntime begins from 3.13. */
enum {
	OFFSETS_FREE_THREADED = 2,
	OFFSETS_FIRST_INTERPRETER = 5,
	OFFSETS_INTERPRETER_NEXT = 8,
	OFFSETS_INTERPRETER_THREADS = 9,
	OFFSETS_READ = 64,
};

typedef struct {
	uint8_t thread_next, thread_frame, thread_id, frame_owner, code_size;
} OffsetPositions;

/*
 * Takes the offsets that a build publishes, in preference to the table's, since the largest
 * structures grow in patch releases too. False if they do not fit the layout.
 */
static bool take_offsets(const uint64_t *offsets, PythonLayout *layout)
{
	static const OffsetPositions by_minor[] = { { 21, 23, 24, 33, 43 },
						    { 24, 26, 27, 36, 48 } };
	const OffsetPositions *at = &by_minor[layout->minor - 13];
	if (memcmp(offsets, "xdebugpy", sizeof *offsets) != 0 ||
	    offsets[at->frame_owner] != layout->frame_owner ||
	    offsets[at->code_size] != layout->code_size)
		return false;
	layout->first_interpreter = offsets[OFFSETS_FIRST_INTERPRETER];
	layout->interpreter_next = offsets[OFFSETS_INTERPRETER_NEXT];
	layout->interpreter_threads = offsets[OFFSETS_INTERPRETER_THREADS];
	layout->thread_next = offsets[at->thread_next];
	layout->thread_frame = offsets[at->thread_frame];
	layout->thread_id = offsets[at->thread_id];
	return offsets[at->thread_id] < UINT8_MAX - 8 && layout->thread_next < layout->thread_id &&
	       layout->thread_frame < layout->thread_id;
}

/* As PY_VERSION_HEX. Before 3.11, only the minor version is known; before 3.8, nothing. */
static uint32_t version_of(const ElfFile *file, const Extent *symbols)
{
	uint32_t version = 0;
	if (symbols[VERSION_NUMBER].start) {
		elf_lookup_data(file, symbols[VERSION_NUMBER].start, &version, sizeof version);
		return version;
	}
	for (unsigned minor = 8; minor <= 10 && symbols[FROM_3_8 + minor - 8].start; minor++)
		version = 0x030000f0 | minor << 16;
	return version;
}

static bool find_layout(const ElfFile *file, uint64_t runtime, uint32_t version,
			PythonLayout *layout)
{
	enum {
		RELEASE_CANDIDATE = 0xc0 /* alphas and betas still move things */
	};
	unsigned minor = version >> 16 & 0xff;
	uint64_t offsets[OFFSETS_READ] = { 0 };
	if (version >> 24 != 3 || (version & 0xff) < RELEASE_CANDIDATE ||
	    (minor >= 13 && !elf_lookup_data(file, runtime, offsets, sizeof offsets)))
		return false;
	const PythonLayout *known = python_layout_find(minor, offsets[OFFSETS_FREE_THREADED]);
	if (!known)
		return false;
	*layout = *known;
	return minor < 13 || take_offsets(offsets, layout);
}

static void refuse(uint32_t version, Interpreter *interpreter)
{
	g_autofree char *which = version ? g_strdup_printf("This build of Python %u.%u",
							   version >> 24, version >> 16 & 0xff)
					 : g_strdup("A Python before 3.8");
	g_snprintf(interpreter->refusal, sizeof interpreter->refusal,
		   "%s has native frames only: tally reads the releases from 3.8 to 3.14.", which);
}

bool python_recognise(const ElfFile *file, Interpreter *interpreter)
{
	/*
	 * A program that links CPython in need not export these symbols, but from 3.10 a section
	 * gives it away.
	 */
	Extent symbols[SYMBOL_COUNT];
	if (!elf_lookup_symbols(file, SHT_DYNSYM, symbol_names, SYMBOL_COUNT, symbols) &&
	    !(elf_file_section(file, ".PyRuntime") &&
	      elf_lookup_symbols(file, SHT_SYMTAB, symbol_names, SYMBOL_COUNT, symbols)))
		return false;
	if (!symbols[CODE_TYPE].start)
		return false;

	PythonTarget *target = &interpreter->target.python;
	target->runtime = symbols[RUNTIME].start;
	target->types[PYTHON_CODE] = symbols[CODE_TYPE].start;
	target->types[PYTHON_TEXT] = symbols[TEXT_TYPE].start;
	target->types[PYTHON_BYTES] = symbols[BYTES_TYPE].start;
	uint32_t version = version_of(file, symbols);
	if (!find_layout(file, target->runtime, version, &target->layout))
		refuse(version, interpreter);
	interpreter->loop[0] = symbols[LOOP];
	interpreter->loop[1] = elf_lookup_cold_part(file, symbols[LOOP]);
	return true;
}
