#include "daemon/collect/generated.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/proc_files.h"
#include "libsample/image/jitdump.h"
#include "libsample/image/perf_map.h"
#include "libsample/image/regular_file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* What is learnt of a process while it lives. */
typedef struct {
	int tmp;	  /* its own /tmp, or -1 */
	uint32_t own_pid; /* in its own namespace */
	uid_t owner;
	time_t started;
} Home;

struct GeneratedCode {
	char *procfs;
	uint32_t pid;
	/* The loader sets these two once, and the writer reads them. */
	Home *home;
	Jitdump *dump;

	PerfMap *map;
	ino_t map_inode;
};

GeneratedCode *generated_code_new(const char *procfs, uint32_t pid)
{
	GeneratedCode *code = g_atomic_rc_box_new0(GeneratedCode);
	code->procfs = g_strdup(procfs);
	code->pid = pid;
	return code;
}

GeneratedCode *generated_code_ref(GeneratedCode *code)
{
	return g_atomic_rc_box_acquire(code);
}

static void home_free(Home *home)
{
	if (home && home->tmp >= 0)
		close(home->tmp);
	g_free(home);
}

static void clear(void *data)
{
	GeneratedCode *code = data;
	g_free(code->procfs);
	home_free(code->home);
	jitdump_free(code->dump);
	perf_map_free(code->map);
}

void generated_code_unref(GeneratedCode *code)
{
	if (code)
		g_atomic_rc_box_release_full(code, clear);
}

ImageInfo generated_code_info(void)
{
	return (ImageInfo){ .kind = IMAGE_JIT, .path = "[jit]" };
}

/* The last number on a line of the status file: the file system's uid, the innermost pid. */
static bool last_number(const char *status, const char *label, uint32_t *value)
{
	const char *line = status ? strstr(status, label) : NULL;
	if (!line)
		return false;
	g_autofree char *numbers = g_strndup(line, strcspn(line + 1, "\n") + 1);
	const char *last = strrchr(numbers, '\t');
	return last && sscanf(last, "%u", value) == 1;
}

/* In epoch seconds, rounded down. */
static time_t start_time(const GeneratedCode *code)
{
	ProcStat stat;
	struct timespec uptime;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	time_t boot = time(NULL) - uptime.tv_sec - 1;
	return proc_stat_read(code->procfs, code->pid, "stat", &stat)
		       ? boot + (time_t)(stat.since_boot / SECOND)
		       : 0;
}

/* If /tmp is a symbolic link, it must lead where it does for the process. */
static int open_tmp(const GeneratedCode *code)
{
	g_autofree char *path = g_strdup_printf("%s/%u/root", code->procfs, code->pid);
	int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root < 0)
		return -1;
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT };
	int tmp = (int)syscall(SYS_openat2, root, "tmp", &how, sizeof how);
	close(root);
	return tmp;
}

void generated_code_attach(GeneratedCode *code)
{
	if (g_atomic_pointer_get(&code->home))
		return;
	g_autofree char *status = proc_file_read(code->procfs, code->pid, "status");
	Home *home = g_new0(Home, 1);
	home->tmp = open_tmp(code);
	home->started = start_time(code);
	if (!last_number(status, "\nUid:", &home->owner) ||
	    !last_number(status, "\nNSpid:", &home->own_pid) ||
	    !g_atomic_pointer_compare_and_exchange(&code->home, NULL, home))
		home_free(home);
}

void generated_code_use_map(GeneratedCode *code, int fd)
{
	code->map = fd < 0 ? NULL : perf_map_new(fd);
}

/* A process may have given up root since it was first seen. */
static bool is_owner(const GeneratedCode *code, const Home *home, uid_t uid)
{
	if (uid == home->owner)
		return true;
	g_autofree char *status =
		home->owner == 0 ? proc_file_read(code->procfs, code->pid, "status") : NULL;
	uint32_t now;
	return last_number(status, "\nUid:", &now) && uid == now;
}

bool generated_code_is_dump(const char *path)
{
	const char *name = strrchr(path, '/');
	return name && g_str_has_prefix(name, "/jit-") && g_str_has_suffix(name, ".dump");
}

void generated_code_add_dump(GeneratedCode *code, int fd)
{
	generated_code_attach(code);
	const Home *home = g_atomic_pointer_get(&code->home);
	struct stat status;
	Jitdump *dump = jitdump_new(fd);
	if (!home || fstat(fd, &status) != 0 || !is_owner(code, home, status.st_uid) ||
	    !g_atomic_pointer_compare_and_exchange(&code->dump, NULL, dump))
		jitdump_free(dump);
}

uint64_t generated_code_offset(GeneratedCode *code, uint64_t address, uint64_t time)
{
	Jitdump *dump = g_atomic_pointer_get(&code->dump);
	return dump ? jitdump_key(dump, address, time) : address & JITDUMP_ADDRESS_MASK;
}

/* One that is older than the process was left by another with the same pid. */
static void look_for_map(GeneratedCode *code, const Home *home)
{
	g_autofree char *name = g_strdup_printf("perf-%u.map", home->own_pid);
	struct stat status;
	if (fstatat(home->tmp, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	    (code->map && status.st_ino == code->map_inode))
		return;
	int fd = regular_file_open(home->tmp, name, O_NOFOLLOW, NULL);
	if (fd < 0)
		return;
	if (fstat(fd, &status) != 0 || status.st_mtime < home->started ||
	    !is_owner(code, home, status.st_uid)) {
		close(fd);
		return;
	}
	perf_map_free(code->map);
	code->map = perf_map_new(fd);
	code->map_inode = status.st_ino;
}

bool generated_code_function(GeneratedCode *code, uint64_t offset, Function *function)
{
	Jitdump *dump = g_atomic_pointer_get(&code->dump);
	if (dump && jitdump_find(dump, offset, function))
		return true;

	const Home *home = g_atomic_pointer_get(&code->home);
	if (home)
		look_for_map(code, home);
	if (!code->map || !perf_map_find(code->map, offset & JITDUMP_ADDRESS_MASK, function))
		return false;
	function->start |= offset & ~JITDUMP_ADDRESS_MASK;
	return true;
}
