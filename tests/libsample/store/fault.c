#include "tests/libsample/store/fault.h"

#include <errno.h>
#include <unistd.h>

Fault fault;

static bool call_fails(void)
{
	if (!fault.first)
		return false;
	unsigned since = ++fault.calls - fault.first;
	if (fault.kind == DIE && since == 0)
		_exit(FAULT_EXIT_STATUS);
	errno = fault.cause;
	return (fault.kind == FAIL_ONCE && since == 0) ||
	       (fault.kind == FAIL_FOR_A_WHILE && since < 4) ||
	       (fault.kind == SHORT_WRITE_THEN_FAIL && since == 1);
}

#define WRAP(type, name, ...)            \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)

WRAP(ssize_t, pwrite, int fd, const void *bytes, size_t size, off_t offset)
{
	if (fault.kind == DIE && fault.calls + 1 == fault.first)
		__real_pwrite(fd, bytes, size / 2, offset);
	if (call_fails())
		return -1;
	bool is_short = fault.first && fault.calls == fault.first;
	return __real_pwrite(fd, bytes, is_short ? size / 2 + 1 : size, offset);
}

WRAP(int, fsync, int fd)
{
	return call_fails() ? -1 : fault.first ? 0 : __real_fsync(fd);
}

WRAP(int, fdatasync, int fd)
{
	fault.syncs++;
	return call_fails() ? -1 : fault.first ? 0 : __real_fdatasync(fd);
}

WRAP(int, renameat, int from_fd, const char *from, int to_fd, const char *to)
{
	return call_fails() ? -1 : __real_renameat(from_fd, from, to_fd, to);
}

WRAP(int, unlinkat, int fd, const char *name, int flags)
{
	return fault.with_unlinks && call_fails() ? -1 : __real_unlinkat(fd, name, flags);
}
