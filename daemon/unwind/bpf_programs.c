#include "daemon/unwind/bpf_programs.h"

#ifdef HAVE_BPF

#include <bpf/libbpf.h>
#include <sys/mman.h>

bool bpf_programs_open(BpfPrograms *programs, const void *bytes, size_t size)
{
	libbpf_set_print(NULL);
	programs->links = g_ptr_array_new();
	programs->object = bpf_object__open_mem(bytes, size, NULL);
	return programs->object;
}

void bpf_programs_close(BpfPrograms *programs)
{
	if (programs->memory)
		munmap(programs->memory, programs->memory_size);
	for (guint i = 0; programs->links && i < programs->links->len; i++)
		bpf_link__destroy(programs->links->pdata[i]);
	g_clear_pointer(&programs->links, g_ptr_array_unref);
	bpf_object__close(programs->object);
}

struct bpf_program *bpf_programs_find(const BpfPrograms *programs, const char *name)
{
	return bpf_object__find_program_by_name(programs->object, name);
}

bool bpf_programs_size_map(const BpfPrograms *programs, const char *name, uint32_t entries)
{
	struct bpf_map *map = bpf_object__find_map_by_name(programs->object, name);
	return bpf_map__set_max_entries(map, entries) == 0;
}

int bpf_programs_fd(const BpfPrograms *programs, const char *name)
{
	return bpf_program__fd(bpf_programs_find(programs, name));
}

int bpf_programs_map_fd(const BpfPrograms *programs, const char *name)
{
	return bpf_object__find_map_fd_by_name(programs->object, name);
}

struct bpf_link *bpf_programs_attach(BpfPrograms *programs, const char *name)
{
	struct bpf_link *link = bpf_program__attach(bpf_programs_find(programs, name));
	if (link)
		g_ptr_array_add(programs->links, link);
	return link;
}

void *bpf_programs_share(BpfPrograms *programs, const char *name, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_programs_map_fd(programs, name), 0);
	programs->memory_size = size;
	return programs->memory = memory == MAP_FAILED ? NULL : memory;
}

#else

void bpf_programs_close(BpfPrograms *programs G_GNUC_UNUSED)
{
}

#endif
