/* Each file of a made-up /proc holds the input. A process chooses much of the real ones. */
#include "daemon/collect/code/code_origin.h"
#include "daemon/collect/processes/cgroup_names.h"
#include "daemon/collect/processes/snapshot.h"
#include "daemon/collect/waits/blocked_threads.h"
#include "libsample/image/loaded_code.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/stat.h>

#define PID 2000000000 /* above any real one, so that no process's memory is read */
#define PROCESS G_STRINGIFY(PID)

static const char *const directories[] = { PROCESS, PROCESS "/task", PROCESS "/task/" PROCESS };
static const char *const files[] = {
	PROCESS "/stat",    PROCESS "/status", PROCESS "/maps",
	PROCESS "/cmdline", PROCESS "/cgroup", PROCESS "/syscall",
	PROCESS "/stack",   "modules",	       PROCESS "/task/" PROCESS "/stat",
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
	g_autofree char *procfs = g_dir_make_tmp("tally-fuzz-XXXXXX", NULL);
	int root = open(procfs, O_PATH);
	for (size_t i = 0; i < G_N_ELEMENTS(directories); i++)
		g_assert_no_errno(mkdirat(root, directories[i], 0700));
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		g_assert_no_errno(symlinkat(input.path, root, files[i]));

	read_all(procfs);

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		unlinkat(root, files[i], 0);
	for (size_t i = G_N_ELEMENTS(directories); i-- > 0;)
		unlinkat(root, directories[i], AT_REMOVEDIR);
	close(root);
	rmdir(procfs);
	return 0;
}
