#include "daemon/runtimes/java/java.h"
#include "daemon/runtimes/node/node.h"
#include "daemon/runtimes/php/php.h"
#include "daemon/runtimes/python/python.h"
#include "daemon/runtimes/runtime.h"

#include <fcntl.h>
#include <unistd.h>

static const Runtime runtimes[RUNTIME_COUNT] = {
	[RUNTIME_PYTHON] = { "[python]", python_recognise, python_function_decode, &python_stubs },
	[RUNTIME_JAVA] = { "[java]", java_recognise, java_function_decode, .attach = java_attach,
			   .library = "libjvm.so" },
	[RUNTIME_PHP] = { "[php]", php_recognise, .describe = php_function_decode },
	[RUNTIME_NODE] = { "[js]", node_recognise, .describe = node_function_decode },
};

const Runtime *runtime_get(RuntimeId id)
{
	return &runtimes[id];
}

Interpreter *interpreter_recognise(const ElfFile *file)
{
	for (RuntimeId id = 0; id < RUNTIME_COUNT && elf_file_is_64_bit(file); id++) {
		Interpreter interpreter = { .target.runtime = id };
		if (runtimes[id].recognise(file, &interpreter))
			return g_memdup2(&interpreter, sizeof interpreter);
	}
	return NULL;
}

RuntimeId runtime_likely_started_by(const char *command)
{
#define RETURN_IF_NAMED(id, name)             \
	if (g_str_has_prefix(command, #name)) \
		return id;
	FOR_EACH_RUNTIME(RETURN_IF_NAMED)
	return RUNTIME_COUNT;
}

bool runtime_target_is_copy(const RuntimeTarget *a, const RuntimeTarget *b)
{
	return memcmp((const uint8_t *)a, (const uint8_t *)b, sizeof *a) == 0;
}

bool runtime_is_likely_in(const char *path)
{
	const char *name = strrchr(path, '/');
	for (RuntimeId id = 0; id < RUNTIME_COUNT && name; id++)
		if (runtimes[id].library && g_str_has_prefix(name + 1, runtimes[id].library))
			return true;
	return false;
}

bool runtime_stubs_may_be_in(const char *executable, uint64_t size)
{
	for (RuntimeId id = 0; id < RUNTIME_COUNT && executable; id++)
		if (runtimes[id].stubs && runtimes[id].stubs->may_be_in(executable, size))
			return true;
	return false;
}

bool runtime_stubs_are_in(const char *procfs, uint32_t tid, uint64_t start, uint64_t end)
{
	g_autofree char *path = g_strdup_printf("%s/%u/mem", procfs, tid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	if (memory < 0)
		return false;
	bool found = false;
	for (RuntimeId id = 0; id < RUNTIME_COUNT && !found; id++)
		found = runtimes[id].stubs && runtimes[id].stubs->are_in(memory, start, end);
	close(memory);
	return found;
}
