/* Each file of a made-up /proc and cgroup holds the input, whose size says which are missing. */
#include "daemon/collect/vitals/vital_files.h"
#include "tests/fuzz/link_tree.h"

static const char *const directories[] = { "2", "pressure", NULL };
static const char *const files[] = { "memory.stat",  "io.stat", "cpu.stat.local", "cpu.stat",
				     "cgroup.procs", "meminfo", "vmstat",	  "cpu.pressure",
				     "pressure/io",  "2/statm", "2/io",		  NULL };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(FuzzFile) input = fuzz_file(data, size);
	g_auto(LinkTree) tree = link_tree(&input, directories, files, size % 8);
	VitalMounts mounts = { tree.path, tree.path, tree.fd };
	g_assert(vital_counts_of_host(&mounts).known >> VITAL_COUNT == 0);
	g_assert(vital_counts_of_cgroup(&mounts, "/").known >> VITAL_COUNT == 0);
	g_assert(vital_counts_of_parent(&mounts, "/").known >> VITAL_COUNT == 0);
	return 0;
}
