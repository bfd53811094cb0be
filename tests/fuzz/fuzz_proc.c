/* Each file of a made-up /proc holds the input. A process chooses much of the real ones. */
#include "daemon/collect/code/code_origin.h"
#include "daemon/collect/processes/cgroup_names.h"
#include "daemon/collect/processes/snapshot.h"
#include "daemon/collect/waits/blocked_threads.h"
#include "libsample/image/loaded_code.h"
#include "tests/fuzz/link_tree.h"

#define PID 2000000000 /* above any real one, so that no process's memory is read */
#define PROCESS G_STRINGIFY(PID)

static const char *const directories[] = { PROCESS, PROCESS "/task", PROCESS "/task/" PROCESS,
					   NULL };
static const char *const files[] = {
	PROCESS "/stat",
	PROCESS "/status",
	PROCESS "/maps",
	PROCESS "/cmdline",
	PROCESS "/cgroup",
	PROCESS "/syscall",
	PROCESS "/stack",
	"modules",
	PROCESS "/task/" PROCESS "/stat",
	NULL,
};

static void read_all(const char *procfs)
{
	g_autoptr(Snapshot) snapshot = snapshot_take(procfs, PID, true);
	for (size_t i = 0; i < snapshot->maps->len; i++)
		g_assert(g_array_index(snapshot->maps, SnapshotMap, i).map.file.path);

	blocked_thread_locate(procfs, PID, &(BlockedThread){ .tid = PID });
	g_array_unref(loaded_modules(procfs));

	Machine machine = { .procfs = procfs, .cgroupfs = procfs };
	CgroupNames *cgroups = cgroup_names_new(&machine);
	cgroup_names_id_of(cgroups, PID);
	cgroup_names_free(cgroups);

	CodeOrigin *origin = code_origin_new(procfs, PID, NULL);
	code_origin_attach(origin);
	code_origin_unref(origin);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(FuzzFile) input = fuzz_file(data, size);
	g_auto(LinkTree) procfs = link_tree(&input, directories, files, 0);
	read_all(procfs.path);
	return 0;
}
