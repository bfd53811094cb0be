#include "tests/unit.h"
#include "tools/debuginfo/demangle.h"
#include "tools/profile/shared_debug.h"

#include <link.h>

enum {
	THREADS = 4
};

static __attribute__((noinline)) int located_function(void)
{
	return __LINE__;
}

static uint64_t offset_of_function(const ElfFile *self)
{
	uint64_t offset = 0;
	elf_file_offset_of(self, (uintptr_t)located_function - _r_debug.r_map->l_addr, &offset);
	return offset;
}

static void *name_own_code(void *data)
{
	g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
	g_autoptr(ElfFile) self = elf_file_open(path, 0, NULL);
	g_autoptr(SharedDebug) debug = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&debug->lock);
	DebugImage *image = debug_info_image(debug->info, elf_file_info(self));
	Function function;
	if (!debug_image_function(image, offset_of_function(self), &function))
		return NULL;
	const SourceFrame *frames;
	if (debug_image_has_lines(image) &&
	    (debug_image_locate(image, offset_of_function(self), &frames) != 1 ||
	     !g_str_has_suffix(frames[0].file, "test_threads.c")))
		return NULL;
	return demangle(function.name, function.source);
}

TEST(threads_use_debug_info_of_their_own_or_one_that_they_share)
{
	g_autoptr(SharedDebug) shared = shared_debug_new(NULL, NULL, NULL);
	GThread *threads[THREADS];
	for (size_t i = 0; i < THREADS; i++)
		threads[i] = g_thread_new(NULL, name_own_code,
					  i % 2 ? shared_debug_ref(shared)
						: shared_debug_new(NULL, NULL, NULL));
	for (size_t i = 0; i < THREADS; i++) {
		g_autofree char *name = g_thread_join(threads[i]);
		ck_assert_pstr_eq(name, "located_function");
	}
}
END_TEST
