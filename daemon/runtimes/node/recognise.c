/* Recognises V8 and its version by the constants that Node exports for debuggers. */
#include "daemon/runtimes/elf_lookup.h"
#include "daemon/runtimes/node/node.h"

enum {
	MAJOR,
	MINOR,
	INTEGER_SHIFT,
	FIRST_TYPE,
	SYMBOL_COUNT = FIRST_TYPE + V8_TYPE_COUNT
};

static const char *const symbol_names[SYMBOL_COUNT] = {
	[MAJOR] = "_ZN2v88internal7Version6major_E",
	[MINOR] = "_ZN2v88internal7Version6minor_E",
	[INTEGER_SHIFT] = "v8dbg_SmiShiftSize",
	[FIRST_TYPE + V8_FUNCTION] = "v8dbg_type_JSFunction__JS_FUNCTION_TYPE",
	[FIRST_TYPE + V8_SHARED] = "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
	[FIRST_TYPE + V8_SCRIPT] = "v8dbg_type_Script__SCRIPT_TYPE",
	[FIRST_TYPE + V8_SCOPE] = "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE",
	[FIRST_TYPE + V8_CODE] = "v8dbg_type_Code__CODE_TYPE",
	[FIRST_TYPE + V8_INSTRUCTIONS] = "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE",
	[FIRST_TYPE + V8_BYTECODE] = "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE",
};

/*
 * The layouts of Node 18, 20, 22, 24 and 26. V8 publishes only some of these offsets, so each row
 * rests on the tests that compare stacks with that release's own.
 */
static const NodeLayout layouts[] = {
	{ 10, 2, 24, 16, 32, 52, 32, 128, 40, 16, 24, 32, 64, 72, 1, 22, 0, 32, 56 },
	{ 11, 3, 24, 16, 32, 52, 32, 16, 56, 16, 24, 32, 64, 72, 1, 25, 0, 32, 54 },
	{ 12, 4, 32, 16, 32, 52, 32, 32, 52, 8, 16, 32, 64, 72, 1, 26, 27, 24, 64 },
	{ 13, 6, 32, 24, 40, 60, 48, 32, 56, 8, 16, 40, 72, 80, 1, 27, 28, 24, 64 },
	{ 14, 6, 32, 24, 40, 60, 48, 32, 56, 8, 16, 40, 72, 80, 2, 17, 18, 24, 64 },
};

const NodeLayout *node_layout_find(unsigned major, unsigned minor)
{
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (layouts[i].major == major && layouts[i].minor == minor)
			return &layouts[i];
	return NULL;
}

/*
 * V8 has a row of sizes for each width of operands. Its symbol may be hidden, so it is found by the
 * sizes of the debugger's bytecodes, which come first after the four prefixes.
 */
static void find_bytecode_sizes(const ElfFile *file, uint8_t *sizes)
{
	static const char narrow_start[] = "\1\1\1\1\1\2\3\4\5\5\6";
	static const char wide_start[] = "\1\1\1\1\1\3\5\7\11\7\11";
	const size_t skipped = strlen(narrow_start);
	char narrow[2 * (UINT8_MAX + 1)];
	const char *wide = elf_lookup_text_after(file, narrow_start, narrow, sizeof narrow)
				   ? strstr(narrow, wide_start)
				   : NULL;
	size_t count = wide ? (size_t)(wide - narrow) : 0;
	if (!count || skipped + count > UINT8_MAX || strlen(wide) < skipped + count)
		return;
	for (size_t i = 0; i < count; i++)
		sizes[skipped + i] = narrow[i] + 16 * (wide[skipped + i] - narrow[i]);
}

static bool fill_target(const ElfFile *file, const uint32_t *values, Extent builtins,
			NodeTarget *target)
{
	enum {
		WITHOUT_COMPRESSION = 31
	};
	const NodeLayout *layout = node_layout_find(values[MAJOR], values[MINOR]);
	const ElfSection *text = elf_file_section(file, ".text");
	if (!layout || !text || values[INTEGER_SHIFT] != WITHOUT_COMPRESSION)
		return false;
	*target = (NodeTarget){ text->address, text->address + text->size, builtins.start,
				builtins.end, .layout = *layout };
	for (size_t type = 0; type < V8_TYPE_COUNT; type++) {
		bool is_code = type == V8_INSTRUCTIONS && layout->major == 10;
		target->types[type] = values[FIRST_TYPE + (is_code ? V8_CODE : type)];
		if (!target->types[type])
			return false;
	}
	find_bytecode_sizes(file, target->bytecode_sizes);
	return true;
}

bool node_recognise(const ElfFile *file, Interpreter *interpreter)
{
	Extent symbols[SYMBOL_COUNT];
	if (!elf_lookup_symbols(file, SHT_DYNSYM, symbol_names, SYMBOL_COUNT, symbols))
		return false;
	uint32_t values[SYMBOL_COUNT] = { 0 };
	for (size_t i = 0; i < SYMBOL_COUNT; i++)
		if (symbols[i].start)
			elf_lookup_data(file, symbols[i].start, &values[i], sizeof *values);
	interpreter->loop[0] = elf_lookup_largest_gap(file);
	if (!fill_target(file, values, interpreter->loop[0], &interpreter->target.node))
		g_snprintf(interpreter->refusal, sizeof interpreter->refusal,
			   "This build of V8 %u.%u has native frames only: tally reads those of "
			   "Node 18, 20, 22, 24 and 26.",
			   values[MAJOR], values[MINOR]);
	return true;
}
