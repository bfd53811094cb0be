#include "daemon/alloc/next.h"

#include "daemon/alloc/marks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <unistd.h>

NextFunctions next;
static uintptr_t allocator_start, allocator_size;

static int find_allocator(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)next.malloc - start < segment->p_memsz &&
		    (uintptr_t)getpagesize - start >= segment->p_memsz) {
			allocator_start = start;
			allocator_size = segment->p_memsz;
		}
	}
	return 0;
}

/* Since glibc 2.34, a dlsym() that succeeds allocates nothing. No second thread exists yet. */
void next_find(void)
{
	if (next.malloc)
		return;
	int saved_errno = errno;
#define FIND(name) next.name = dlsym(RTLD_NEXT, #name);
	LIBC_FUNCTIONS(FIND)
	dl_iterate_phdr(find_allocator, NULL);
	marks_map_page();
	errno = saved_errno;
}

void *next_optional(const char *name)
{
	int saved_errno = errno;
	void *function = dlsym(RTLD_NEXT, name);
	dlerror();
	errno = saved_errno;
	return function;
}

bool next_is_allocator(const void *code)
{
	return (uintptr_t)code - allocator_start < allocator_size;
}
