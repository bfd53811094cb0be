#include "daemon/collect/code/code_origin.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/code/file_opener.h"
#include "daemon/collect/proc_files.h"
#include "daemon/collect/processes/root_path.h"
#include "libsample/image/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* A program that forks and exits for ever must not keep all its ancestors. */
	MAX_ANCESTORS = 4,
	COMPARED_BYTES = 64,
};

/* What is learnt of a process while it lives. */
typedef struct {
	int tmp; /* its own /tmp, or -1 */
	UnnamedReason tmp_failure;
	uint32_t own_pid; /* in its own namespace */
	uid_t owner;
	time_t started;
} OriginFacts;

struct CodeOrigin {
	char *procfs;
	uint32_t pid;
	CodeOrigin *parent;
	unsigned ancestors;
	/* These two are set once. */
	OriginFacts *_Atomic facts;
	atomic_int dump;
};

CodeOrigin *code_origin_new(const char *procfs, uint32_t pid, CodeOrigin *parent)
{
	CodeOrigin *origin = g_atomic_rc_box_new0(CodeOrigin);
	origin->procfs = g_strdup(procfs);
	origin->pid = pid;
	origin->dump = -1;
	if (parent && parent->ancestors == MAX_ANCESTORS)
		parent = parent->parent;
	origin->parent = parent ? code_origin_ref(parent) : NULL;
	origin->ancestors = parent ? parent->ancestors + 1 : 0;
	return origin;
}

CodeOrigin *code_origin_ref(CodeOrigin *origin)
{
	return g_atomic_rc_box_acquire(origin);
}

static void facts_free(OriginFacts *facts)
{
	if (facts && facts->tmp >= 0)
		close(facts->tmp);
	g_free(facts);
}

static void clear(void *data)
{
	CodeOrigin *origin = data;
	g_free(origin->procfs);
	g_clear_pointer(&origin->parent, code_origin_unref);
	facts_free(origin->facts);
	if (origin->dump >= 0)
		close(origin->dump);
}

void code_origin_unref(CodeOrigin *origin)
{
	g_atomic_rc_box_release_full(origin, clear);
}

CodeOrigin *code_origin_parent(const CodeOrigin *origin)
{
	return origin->parent;
}

uint32_t code_origin_pid(const CodeOrigin *origin)
{
	return origin->pid;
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
static time_t start_time(const CodeOrigin *origin)
{
	ProcStat stat;
	time_t boot = time(NULL) - (time_t)(clock_read(CLOCK_BOOTTIME) / SECOND) - 1;
	return proc_stat_read(origin->procfs, origin->pid, "stat", &stat)
		       ? boot + (time_t)(stat.since_boot / SECOND)
		       : 0;
}

void code_origin_attach(CodeOrigin *origin)
{
	if (origin->facts)
		return;
	g_autofree char *status = proc_file_read(origin->procfs, origin->pid, "status");
	OriginFacts *facts = g_new0(OriginFacts, 1), *none = NULL;
	facts->tmp = root_path_open(origin->procfs, origin->pid, "/tmp");
	facts->tmp_failure = file_opener_reason(g_file_error_from_errno(errno));
	facts->started = start_time(origin);
	if (!last_number(status, "\nUid:", &facts->owner) ||
	    !last_number(status, "\nNSpid:", &facts->own_pid) ||
	    !atomic_compare_exchange_strong(&origin->facts, &none, facts))
		facts_free(facts);
}

/* A process may have given up root since it was first seen. */
static bool is_owner(const CodeOrigin *origin, const OriginFacts *facts, uid_t uid)
{
	if (uid == facts->owner)
		return true;
	g_autofree char *status =
		facts->owner == 0 ? proc_file_read(origin->procfs, origin->pid, "status") : NULL;
	uint32_t now;
	return last_number(status, "\nUid:", &now) && uid == now;
}

void code_origin_add_dump(CodeOrigin *origin, int fd)
{
	code_origin_attach(origin);
	const OriginFacts *facts = origin->facts;
	struct stat status;
	int none = -1;
	if (!facts || fstat(fd, &status) != 0 || !is_owner(origin, facts, status.st_uid) ||
	    !atomic_compare_exchange_strong(&origin->dump, &none, fd))
		close(fd);
}

int code_origin_open_dump(const CodeOrigin *origin)
{
	return origin->dump < 0 ? -1 : fcntl(origin->dump, F_DUPFD_CLOEXEC, 0);
}

static UnnamedReason map_failure(UnnamedReason reason)
{
	return reason == UNNAMED_NOT_FOUND ? UNNAMED_NO_MAP : reason;
}

int code_origin_open_map(const CodeOrigin *origin, const FileStamp *known, UnnamedReason *why)
{
	const OriginFacts *facts = origin->facts;
	*why = facts ? map_failure(facts->tmp_failure) : UNNAMED_NOT_FOUND;
	if (!facts || facts->tmp < 0)
		return -1;
	g_autofree char *name = g_strdup_printf("perf-%u.map", facts->own_pid);
	g_autoptr(GError) error = NULL;
	int fd = regular_file_open(facts->tmp, name, O_NOFOLLOW, &error);
	if (fd < 0) {
		*why = map_failure(file_opener_reason(error->code));
		return -1;
	}
	FileStamp stamp = file_stamp_of(fd);
	struct stat status;
	if (file_stamp_same_file(&stamp, known))
		*why = UNNAMED_UNKNOWN;
	else if (fstat(fd, &status) != 0 || status.st_mtime < facts->started)
		*why = UNNAMED_NO_MAP; /* it was left by another process with the same pid */
	else if (!is_owner(origin, facts, status.st_uid))
		*why = UNNAMED_FOREIGN_MAP;
	else
		return fd;
	close(fd);
	return -1;
}

static bool read_code(const CodeOrigin *origin, uint64_t address, void *bytes, size_t size)
{
	g_autofree char *path = g_strdup_printf("%s/%u/mem", origin->procfs, origin->pid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	if (memory < 0)
		return false;
	bool whole = pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
	close(memory);
	return whole;
}

bool code_origins_differ(const CodeOrigin *a, const CodeOrigin *b, uint64_t address, uint64_t size)
{
	char of_a[COMPARED_BYTES], of_b[COMPARED_BYTES];
	size = MIN(size, COMPARED_BYTES);
	return a->procfs && read_code(a, address, of_a, size) &&
	       read_code(b, address, of_b, size) && memcmp(of_a, of_b, size) != 0;
}
