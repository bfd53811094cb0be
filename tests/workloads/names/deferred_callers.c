/*
 * Samples itself with deferred callchains, and writes to stdout what `perf record --call-graph
 * fp,defer -o -` would. It exits with 77 where the kernel is too old.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	RING_SIZE = 256 << 10,
	HEADER_ATTR = 64,
	FLAGS_OFFSET = 40,
	DEFER_BITS = 38, /* defer_callchain and defer_output */
	WANTED_BYTES = 32 << 10,
};

static char buffer[4 << 20];

__attribute__((noinline)) void enter_kernel(int fd)
{
	if (read(fd, buffer, sizeof buffer) < 0)
		_exit(1);
}

__attribute__((noinline)) void outer(int fd)
{
	enter_kernel(fd);
}

/* Changing a mapping makes the kernel tell of it. */
static void announce_code(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[4096], rights[5];
	for (unsigned long start, end; fgets(line, sizeof line, maps);)
		if (sscanf(line, "%lx-%lx %4s", &start, &end, rights) == 3 && rights[2] == 'x' &&
		    strchr(line, '/')) {
			mprotect((void *)start, end - start, PROT_READ | PROT_WRITE | PROT_EXEC);
			mprotect((void *)start, end - start, PROT_READ | PROT_EXEC);
		}
	fclose(maps);
}

int main(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof attr,
		.sample_period = 500000,
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
		.mmap = 1,
		.mmap2 = 1,
		.sample_id_all = 1,
	};
	((char *)&attr)[FLAGS_OFFSET + DEFER_BITS / 8] |= (char)(3 << DEFER_BITS % 8);
	int counter = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (counter < 0)
		return 77;
	struct perf_event_mmap_page *ring = mmap(NULL, getpagesize() + RING_SIZE,
						 PROT_READ | PROT_WRITE, MAP_SHARED, counter, 0);
	announce_code();
	int zeros = open("/dev/zero", O_RDONLY);
	while (__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) < WANTED_BYTES)
		outer(zeros);
	ioctl(counter, PERF_EVENT_IOC_DISABLE, 0);

	struct perf_event_header header = { HEADER_ATTR, 0, sizeof header + sizeof attr };
	fwrite("PERFILE2\20\0\0\0\0\0\0\0", 16, 1, stdout);
	fwrite(&header, sizeof header, 1, stdout);
	fwrite(&attr, sizeof attr, 1, stdout);
	fwrite((char *)ring + ring->data_offset, ring->data_head, 1, stdout);
	return 0;
}
