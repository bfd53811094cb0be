#include "tests/libevents/fake_sysfs.h"

#include <ftw.h>
#include <stdio.h>

#define PMU "bus/event_source/devices/"

static const char *const files[][2] = {
	{ PMU "cpu_core/type", "4\n" },
	{ PMU "cpu_core/cpus", "0-3\n" },
	{ PMU "cpu_core/format/event", "config:0-7,32-35\n" },
	{ PMU "cpu_core/format/umask", "config:8-15\n" },
	{ PMU "cpu_core/format/edge", "config:18\n" },
	{ PMU "cpu_core/format/ldlat", "config1:0-15\n" },
	{ PMU "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n" },
	{ PMU "cpu_core/events/slots", "event=0x00,umask=0x4\n" },
	{ PMU "cpu_core/events/chosen", "event=0x11,umask=?\n" },
	{ PMU "cpu_atom/type", "8\n" },
	{ PMU "cpu_atom/cpus", "4-7\n" },
	{ PMU "cpu_atom/format/event", "config:0-7\n" },
	{ PMU "cpu_atom/events/mem-loads", "event=0xd0\n" },
	{ PMU "power/type", "11\n" },
	{ PMU "power/cpumask", "0,4\n" },
	{ PMU "power/format/event", "config:0-7\n" },
	{ PMU "power/events/energy-pkg", "event=0x02\n" },
	{ PMU "power/events/energy-pkg.scale", "2.5e-10\n" },
	{ PMU "power/events/energy-pkg.unit", "Joules\n" },
	{ PMU "tracepoint/type", "2\n" },
	{ PMU "uprobe/type", "7\n" },
	{ PMU "uprobe/format/retprobe", "config:0\n" },
	{ "kernel/tracing/events/sched/sched_switch/id", "316\n" },
	{ "kernel/tracing/events/9p/9p_client_req/id", "900\n" },
};

static bool resolve(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *path, const char *symbol,
		    uint64_t *offset, TallyError *error)
{
	*offset = 0x1130;
	g_strlcpy(error->message, "no such symbol", sizeof error->message);
	return strcmp(symbol, "main") == 0 || strcmp(symbol, "space::k") == 0;
}

FakeSysfs fake_sysfs_new(void)
{
	char *root = g_dir_make_tmp("tally-sysfs-XXXXXX", NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *path = g_build_filename(root, files[i][0], NULL);
		g_autofree char *directory = g_path_get_dirname(path);
		g_mkdir_with_parents(directory, 0700);
		if (!g_file_set_contents_full(path, files[i][1], -1, 0, 0600, NULL))
			g_error("cannot write %s", path);
	}
	return (FakeSysfs){
		root,
		{ .size = sizeof(TallyParseOptions), .resolve_symbol = resolve, .sysfs = root }
	};
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

void fake_sysfs_clear(FakeSysfs *sysfs)
{
	nftw(sysfs->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	g_free(sysfs->root);
}

TallyEvent *fake_sysfs_parse(const FakeSysfs *sysfs, const char *text)
{
	TallyError error;
	TallyEvent *event = tally_event_parse(text, &sysfs->options, &error);
	if (!event)
		g_error("%s: %s", text, error.message);
	return event;
}
