/* Each file of a made-up /proc and cgroup holds the input, whose size says which are missing. */
#include "daemon/collect/vitals/vital_files.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/stat.h>

static const char *const directories[] = { "2", "pressure" };
static const char *const files[] = { "memory.stat", "io.stat",	    "cpu.stat.local",
				     "cpu.stat",    "cgroup.procs", "meminfo",
				     "vmstat",	    "cpu.pressure", "pressure/io",
				     "2/statm",	    "2/io" };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(FuzzFile) input = fuzz_file(data, size);
	g_autofree char *path = g_dir_make_tmp("tally-fuzz-XXXXXX", NULL);
	int root = open(path, O_PATH);
	for (size_t i = 0; i < G_N_ELEMENTS(directories); i++)
		g_assert_no_errno(mkdirat(root, directories[i], 0700));
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		if (!(size % 8 & 1U << i))
			g_assert_no_errno(symlinkat(input.path, root, files[i]));

	VitalMounts mounts = { path, path, root };
	g_assert(vital_counts_of_host(&mounts).known >> VITAL_COUNT == 0);
	g_assert(vital_counts_of_cgroup(&mounts, "/").known >> VITAL_COUNT == 0);
	g_assert(vital_counts_of_parent(&mounts, "/").known >> VITAL_COUNT == 0);

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		unlinkat(root, files[i], 0);
	for (size_t i = 0; i < G_N_ELEMENTS(directories); i++)
		unlinkat(root, directories[i], AT_REMOVEDIR);
	close(root);
	rmdir(path);
	return 0;
}
