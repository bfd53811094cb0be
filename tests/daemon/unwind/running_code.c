#include "tests/daemon/unwind/running_code.h"

#include <inttypes.h>
#include <stdio.h>

RunningCode *running_code_read(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid), *maps = NULL;
	g_assert_true(g_file_get_contents(path, &maps, NULL, NULL));
	RunningCode *code = g_new0(RunningCode, 1);
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		CodeRange range = { .image = FIRST_IMAGE + code->count };
		char name[1024];
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " r-xp %" SCNx64 " %*s %*s %1023[^\n]",
			   &range.start, &range.end, &range.offset, name) != 4 ||
		    g_str_equal(name, "[vsyscall]"))
			continue;
		g_assert_cmpuint(code->count, <, PROCESS_MAX_RANGES);
		code->ranges[code->count] = range;
		code->files[code->count++] = compiled_file_open(name);
	}
	return code;
}

void running_code_free(RunningCode *code)
{
	for (size_t i = 0; i < code->count; i++)
		compiled_file_free(code->files[i]);
	g_free(code);
}

static FoundCode find(const RunningCode *code, uint64_t address,
		      FoundCode (*code_of)(CompiledFile *, uint64_t))
{
	for (size_t i = 0; i < code->count; i++) {
		const CodeRange *range = &code->ranges[i];
		if (address >= range->start && address < range->end)
			return code_of(code->files[i], address - range->start + range->offset);
	}
	return (FoundCode){ .kind = CODE_NONE };
}

FoundCode running_code_find(void *context, uint64_t address)
{
	return find(context, address, compiled_file_code);
}

FoundCode running_code_find_text(void *context, uint64_t address)
{
	return find(context, address, compiled_file_text);
}
