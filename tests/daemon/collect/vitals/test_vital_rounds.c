/* Rounds of readings, on a made-up /proc, /sys and tree of cgroups. */
#include "daemon/collect/vitals/vital_rounds.h"
#include "tests/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)

typedef struct {
	char *path;
	VitalRounds *rounds;
	GHashTable *activity;
} Host;

static void G_GNUC_PRINTF(3, 4) put(const Host *host, const char *name, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *path = g_build_filename(host->path, name, NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	g_mkdir_with_parents(folder, 0700);
	ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Not every file system counts the links of directories, so each cgroup is a root. */
static void watch(Host *host, const char *const *cgroups)
{
	Machine machine = { .procfs = host->path, .sysfs = host->path, .cgroupfs = host->path };
	host->rounds = vital_rounds_new(&machine, cgroups);
	vital_rounds_read(host->rounds, host->activity, true);
}

static Host host_new(void)
{
	return (Host){ g_dir_make_tmp("tally-test-XXXXXX", NULL),
		       .activity = g_hash_table_new(NULL, NULL) };
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	return remove(path);
}

static void host_clear(Host *host)
{
	nftw(host->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	vital_rounds_free(host->rounds);
	g_hash_table_unref(host->activity);
	g_free(host->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Host, host_clear)

static const VitalReading *next_reading(Host *host)
{
	const GArray *readings = vital_rounds_read(host->rounds, host->activity, true);
	ck_assert_uint_eq(readings->len, 1);
	return &g_array_index(readings, VitalReading, 0);
}

static void put_controllers(const Host *host, unsigned mib)
{
	put(host, "db/memory.stat", "anon %u\nfile 999999999\nfile_mapped %u\nanon_thp 7\n",
	    mib << 20, 1U << 20);
	put(host, "db/io.stat", "253:0 rbytes=0 wbytes=%u rios=1\n8:0 rbytes=0 wbytes=%u rios=1\n",
	    mib << 20, mib << 20);
	put(host, "db/io.pressure", "some avg10=1.00 total=%u\nfull avg10=0.00 total=1\n",
	    mib * 1000);
	put(host, "db/cpu.stat", "usage_usec 5\nnr_throttled 2\nthrottled_usec %u\n", mib * 2000);
}

TEST(controllers_give_a_level_and_rises_and_count_a_volume_once)
{
	g_auto(Host) host = host_new();
	put(&host, "dev/block/8:0/device", "%s", "");
	put_controllers(&host, 10);
	watch(&host, (const char *[]){ "/db", NULL });
	put_controllers(&host, 30);
	const VitalReading *reading = next_reading(&host);
	ck_assert_str_eq(reading->cgroup, "/db");
	ck_assert_uint_eq(reading->values[VITAL_MEMORY], 31 * MIB);
	ck_assert_uint_eq(reading->values[VITAL_WRITTEN], 20 * MIB);
	ck_assert_uint_eq(reading->values[VITAL_IO_STALL], 20000000);
	ck_assert_uint_eq(reading->values[VITAL_THROTTLED], 40000000);
	ck_assert(!(reading->known & 1U << VITAL_CPU_STALL));
}

TEST(without_controllers_processes_are_summed_and_share_their_files)
{
	g_auto(Host) host = host_new();
	put(&host, "web/cgroup.procs", "1\n7\n8\n");
	put(&host, "7/statm", "9000 300 100 1 0 1 0\n");
	put(&host, "8/statm", "9000 500 80 1 0 1 0\n");
	watch(&host, (const char *[]){ "/web", NULL });
	put(&host, "1/io", "read_bytes: 81920\n");
	put(&host, "7/io", "read_bytes: 8192\nwrite_bytes: 4096\ncancelled_write_bytes: 0\n");
	const VitalReading *reading = next_reading(&host);
	ck_assert_uint_eq(reading->values[VITAL_MEMORY], (200 + 420 + 100) * (size_t)getpagesize());
	ck_assert_uint_eq(reading->values[VITAL_READ], 8192);

	put(&host, "web/cgroup.procs", "8\n");
	ck_assert_uint_eq(next_reading(&host)->values[VITAL_READ], 0);
}

TEST(among_many_cgroups_each_has_its_turn_and_a_busy_one_more_often)
{
	enum {
		CGROUPS = 100
	};
	g_auto(Host) host = host_new();
	g_auto(GStrv) names = g_new0(char *, CGROUPS + 1);
	for (int i = 0; i < CGROUPS; i++) {
		names[i] = g_strdup_printf("/%d", i);
		g_autofree char *file = g_strconcat(names[i], "/memory.stat", NULL);
		put(&host, file, "anon 1000000\n");
	}
	g_autofree char *busy = g_strconcat(host.path, "/0", NULL);
	struct stat status;
	ck_assert_int_eq(stat(busy, &status), 0);
	g_hash_table_insert(host.activity, GSIZE_TO_POINTER(status.st_ino), GUINT_TO_POINTER(50));
	watch(&host, (const char *const *)names);

	unsigned turns[CGROUPS] = { 0 }, all = 0;
	while (all < 20 * CGROUPS) {
		const GArray *readings = vital_rounds_read(host.rounds, host.activity, false);
		ck_assert_uint_lt(readings->len, CGROUPS / 2);
		for (size_t i = 0; i < readings->len; i++, all++)
			turns[g_ascii_strtoull(g_array_index(readings, VitalReading, i).cgroup + 1,
					       NULL, 10)]++;
	}
	for (int i = 1; i < CGROUPS; i++)
		ck_assert(turns[i] > 0 && turns[i] < turns[0]);
}
