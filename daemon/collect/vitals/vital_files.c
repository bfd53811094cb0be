#include "daemon/collect/vitals/vital_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
	KIB = 1024,
	MICROSECOND = 1000,
	/* Enough for what is needed of each file, and for the pids of a thousand processes. */
	TEXT_SIZE = 8192,
};

#define OF_PROCESSES (1U << VITAL_MEMORY | 1U << VITAL_READ | 1U << VITAL_WRITTEN)

typedef struct {
	char bytes[TEXT_SIZE];
} Text;

/* Reads a file in one call and with no allocation, as this is done often. NULL if it is missing. */
static char *G_GNUC_PRINTF(3, 4) read_text(Text *text, int directory, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, format);
	int length = g_vsnprintf(path, sizeof path, format, arguments);
	va_end(arguments);
	int fd = length < PATH_MAX ? openat(directory, path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return NULL;
	ssize_t size = read(fd, text->bytes, sizeof text->bytes - 1);
	close(fd);
	if (size < 0)
		return NULL;
	text->bytes[size] = '\0';
	return text->bytes;
}

/* Adds the number after the first word that starts with `label`, if there is one. */
static bool add_labelled(VitalCounts *counts, Vital vital, const char *text, const char *label,
			 uint64_t unit)
{
	for (const char *at = text; at && (at = strstr(at, label)); at++) {
		if (at != text && !g_ascii_isspace(at[-1]))
			continue;
		counts->values[vital] += g_ascii_strtoull(at + strlen(label), NULL, 10) * unit;
		counts->known |= 1U << vital;
		return true;
	}
	return false;
}

static const char *const resources[] = { "cpu", "memory", "io" };

/* The first line of a pressure file is "some", so its total is the one that is taken. */
static void add_stall(VitalCounts *counts, size_t resource, const char *text)
{
	add_labelled(counts, VITAL_CPU_STALL + resource, text, "total=", MICROSECOND);
}

VitalCounts vital_counts_of_host(const VitalMounts *mounts)
{
	VitalCounts counts = { 0 };
	Text room;
	const char *text = read_text(&room, AT_FDCWD, "%s/meminfo", mounts->procfs);
	add_labelled(&counts, VITAL_MEMORY, text, "AnonPages:", KIB);
	add_labelled(&counts, VITAL_MEMORY, text, "Mapped:", KIB);
	text = read_text(&room, AT_FDCWD, "%s/vmstat", mounts->procfs);
	add_labelled(&counts, VITAL_READ, text, "pgpgin ", KIB);
	add_labelled(&counts, VITAL_WRITTEN, text, "pgpgout ", KIB);
	for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
		add_stall(
			&counts, i,
			read_text(&room, AT_FDCWD, "%s/pressure/%s", mounts->procfs, resources[i]));
	return counts;
}

/* What goes to a logical volume or a RAID is counted again for the disks under it. */
static bool is_physical(const VitalMounts *mounts, const char *line)
{
	char path[PATH_MAX];
	g_snprintf(path, sizeof path, "%s/dev/block/%.*s/device", mounts->sysfs,
		   (int)strspn(line, "0123456789:"), line);
	return access(path, F_OK) == 0;
}

static void add_disks(VitalCounts *counts, const VitalMounts *mounts, char *text)
{
	counts->known |= 1U << VITAL_READ | 1U << VITAL_WRITTEN;
	for (char *line; (line = strsep(&text, "\n"));) {
		if (!*line || !is_physical(mounts, line))
			continue;
		add_labelled(counts, VITAL_READ, line, "rbytes=", 1);
		add_labelled(counts, VITAL_WRITTEN, line, "wbytes=", 1);
	}
}

/* A service's processes mostly map the same files, so only their largest file memory counts. */
static void add_process_memory(VitalCounts *counts, uint64_t *most_shared, char *statm)
{
	uint64_t pages[3] = { 0 }; /* mapped, resident, and of those not anonymous */
	for (size_t i = 0; statm && i < G_N_ELEMENTS(pages); i++)
		pages[i] = g_ascii_strtoull(statm, &statm, 10) * (uint64_t)getpagesize();
	counts->values[VITAL_MEMORY] += pages[1] - MIN(pages[1], pages[2]);
	*most_shared = MAX(*most_shared, pages[2]);
}

/* For a cgroup without the memory or the io controller. `wanted` is a set of vital signs. */
static void add_processes(VitalCounts *counts, const VitalMounts *mounts, char *pids,
			  unsigned wanted)
{
	Text room;
	uint64_t most_shared = 0;
	counts->known |= wanted;
	counts->is_io_of_processes = wanted & 1U << VITAL_READ;
	for (char *end; (end = strchr(pids, '\n')); pids = end + 1, counts->processes++) {
		unsigned pid = g_ascii_strtoull(pids, NULL, 10);
		if (wanted & 1U << VITAL_MEMORY)
			add_process_memory(
				counts, &most_shared,
				read_text(&room, AT_FDCWD, "%s/%u/statm", mounts->procfs, pid));
		/*
		 * A process inherits the counts of the children that it reaps, so init has those of
		 * every service.
		 */
		if (!counts->is_io_of_processes || pid == 1)
			continue;
		const char *text = read_text(&room, AT_FDCWD, "%s/%u/io", mounts->procfs, pid);
		add_labelled(counts, VITAL_READ, text, "read_bytes:", 1);
		add_labelled(counts, VITAL_WRITTEN, text, "write_bytes:", 1);
	}
	counts->values[VITAL_MEMORY] += most_shared;
}

VitalCounts vital_counts_of_cgroup(const VitalMounts *mounts, const char *cgroup)
{
	VitalCounts counts = { 0 };
	int directory = openat(mounts->cgroupfs, cgroup[1] ? cgroup + 1 : ".", O_PATH | O_CLOEXEC);
	if (directory < 0)
		return counts;
	Text room;
	char *text = read_text(&room, directory, "memory.stat");
	add_labelled(&counts, VITAL_MEMORY, text, "anon ", 1);
	add_labelled(&counts, VITAL_MEMORY, text, "file_mapped ", 1);
	if ((text = read_text(&room, directory, "io.stat")))
		add_disks(&counts, mounts, text);
	unsigned missing = OF_PROCESSES & ~counts.known;
	if (missing && (text = read_text(&room, directory, "cgroup.procs")))
		add_processes(&counts, mounts, text, missing);
	for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
		add_stall(&counts, i, read_text(&room, directory, "%s.pressure", resources[i]));
	/* cpu.stat.local, from Linux 6.6 on, also counts throttling by the cgroups above. */
	text = read_text(&room, directory, "cpu.stat.local")
		       ?: read_text(&room, directory, "cpu.stat");
	add_labelled(&counts, VITAL_THROTTLED, text, "throttled_usec ", MICROSECOND);
	close(directory);
	return counts;
}

VitalCounts vital_counts_of_parent(const VitalMounts *mounts, const char *cgroup)
{
	VitalCounts counts = { 0 };
	Text room;
	char *pids = read_text(&room, mounts->cgroupfs, ".%s/cgroup.procs", cgroup);
	if (pids)
		add_processes(&counts, mounts, pids, OF_PROCESSES);
	return counts;
}
