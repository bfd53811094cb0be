#include "libsample/image/loaded_code.h"

#include <inttypes.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	MAX_BPF_FUNCTIONS = 256 /* in one program: the kernel's own limit */
};

GArray *loaded_modules(const char *procfs)
{
	GArray *modules = g_array_new(FALSE, FALSE, sizeof(LoadedCode));
	g_autofree char *path = g_build_filename(procfs, "modules", NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return modules;
	for (char *rest = text; rest;) {
		LoadedCode module;
		if (sscanf(strsep(&rest, "\n"), "%127s %" SCNu64 " %*s %*s %*s %" SCNx64,
			   module.name, &module.size, &module.start) == 3 &&
		    module.start)
			g_array_append_val(modules, module);
	}
	return modules;
}

static int bpf(enum bpf_cmd command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

/*
 * The functions get the names that kallsyms gives them. They are not read from there, since it
 * lists them last and without their sizes.
 */
static void add_functions(GArray *functions, int program)
{
	uint64_t starts[MAX_BPF_FUNCTIONS] = { 0 }, tags[MAX_BPF_FUNCTIONS] = { 0 };
	uint32_t sizes[MAX_BPF_FUNCTIONS] = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_BPF_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = MAX_BPF_FUNCTIONS,
		.jited_func_lens = (uintptr_t)sizes,
		.nr_prog_tags = MAX_BPF_FUNCTIONS,
		.prog_tags = (uintptr_t)tags,
	};
	union bpf_attr request;
	memset(&request, 0, sizeof request);
	request.info.bpf_fd = program;
	request.info.info_len = sizeof info;
	request.info.info = (uintptr_t)&info;
	if (bpf(BPF_OBJ_GET_INFO_BY_FD, &request) != 0)
		return;
	for (size_t i = 0; i < MAX_BPF_FUNCTIONS && starts[i]; i++) {
		LoadedCode function = { .start = starts[i], .size = sizes[i] };
		const char *name = i == 0 ? info.name : "";
		g_snprintf(function.name, sizeof function.name, "bpf_prog_%016" PRIx64 "%s%s",
			   (uint64_t)GUINT64_FROM_BE(tags[i]), *name ? "_" : "", name);
		g_array_append_val(functions, function);
	}
}

GArray *loaded_bpf_functions(void)
{
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(LoadedCode));
	for (uint32_t id = 0;;) {
		union bpf_attr request;
		memset(&request, 0, sizeof request);
		request.start_id = id;
		if (bpf(BPF_PROG_GET_NEXT_ID, &request) != 0)
			return functions;
		request.prog_id = id = request.next_id;
		request.next_id = 0;
		int program = bpf(BPF_PROG_GET_FD_BY_ID, &request);
		if (program >= 0) {
			add_functions(functions, program);
			close(program);
		}
	}
}
