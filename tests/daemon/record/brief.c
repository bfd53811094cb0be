/*
 * Work that a sampler can miss.
 *
 * Usage: brief threads COUNT       one after another, each for a tenth of a millisecond
 *        brief maps MILLISECONDS   of CPU time in look-ups of a BPF map
 *        brief no-bpf CMD...       runs CMD where bpf(2) fails
 */
#include <errno.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double thread_milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static __attribute__((noinline)) void *briefly(void *result)
{
	while (thread_milliseconds() < 0.1)
		;
	return result;
}

static int run_threads(int count)
{
	for (pthread_t thread; count-- > 0; pthread_join(thread, NULL))
		if (pthread_create(&thread, NULL, briefly, NULL) != 0)
			return 1;
	return 0;
}

static int look_up(double milliseconds)
{
	static char value[16384];
	uint32_t key = 0;
	union bpf_attr attr;
	memset(&attr, 0, sizeof attr);
	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = sizeof key;
	attr.value_size = sizeof value;
	attr.max_entries = 1;
	long map = syscall(SYS_bpf, BPF_MAP_CREATE, &attr, sizeof attr);

	memset(&attr, 0, sizeof attr);
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)value;
	while (thread_milliseconds() < milliseconds)
		for (int i = 0; i < 1000; i++)
			if (syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &attr, sizeof attr) != 0)
				return 1;
	return 0;
}

static int run_without_bpf(char **command)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bpf, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof filter / sizeof *filter, filter };
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
		execvp(command[0], command);
	return 1;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (strcmp(argv[1], "threads") == 0)
		return run_threads(atoi(argv[2]));
	if (strcmp(argv[1], "maps") == 0)
		return look_up(atof(argv[2]));
	return run_without_bpf(argv + 2);
}
