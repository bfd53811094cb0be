/*
 * jit map|dump|buffered-dump|empty-dump|memfd|silent: a JIT that runs `first` for a while, and then
 * `second` at the same address for twice as long. Each runs under a native function named after it.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGE = 65536
};

/* Counts its argument down, in a frame. */
#ifdef __aarch64__
static const uint32_t loop[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
				 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#else
static const uint8_t loop[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
#endif

typedef struct {
	char *writable, *code;
	FILE *names;
	int is_dump, lists_nothing;
	uint64_t count;
} Jit;

static uint64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void open_names(Jit *jit, const char *mode)
{
	char path[64];
	jit->is_dump = strstr(mode, "dump") != NULL;
	jit->lists_nothing = strcmp(mode, "empty-dump") == 0;
	snprintf(path, sizeof path, jit->is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	jit->names = fopen(strcmp(mode, "silent") == 0 ? "/dev/null" : path, "w+");
	puts(path);
	if (strcmp(mode, "buffered-dump") != 0)
		setbuf(jit->names, NULL);
	if (jit->is_dump) {
		uint32_t header[10] = { 0x4a695444, 1, sizeof header, 0, 0, getpid() };
		fwrite(header, sizeof header, 1, jit->names);
		if (mmap(NULL, PAGE, PROT_EXEC, MAP_PRIVATE, fileno(jit->names), 0) == MAP_FAILED)
			perror(path);
	}
}

static void compile(Jit *jit, const char *name)
{
	memcpy(jit->writable, loop, sizeof loop);
	__builtin___clear_cache(jit->code, jit->code + sizeof loop);
	uint64_t address = (uintptr_t)jit->code;
	if (jit->lists_nothing)
		return;
	if (!jit->is_dump) {
		fprintf(jit->names, "%lx %zx %s\n", address, sizeof loop, name);
		return;
	}
	uint64_t size = 56 + strlen(name) + 1 + sizeof loop;
	uint64_t load[7] = { size << 32, now(), 0, address, address, sizeof loop, jit->count++ };
	fwrite(load, sizeof load, 1, jit->names);
	fwrite(name, strlen(name) + 1, 1, jit->names);
	fwrite(loop, sizeof loop, 1, jit->names);
}

static __attribute__((noinline)) void run_first(const Jit *jit)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		((void (*)(long))jit->code)(1000000);
}

static __attribute__((noinline)) void run_second(const Jit *jit)
{
	while (clock() < 3 * CLOCKS_PER_SEC / 10)
		((void (*)(long))jit->code)(1000000);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	Jit jit = { 0 };
	if (strcmp(argv[1], "memfd") == 0) {
		int fd = memfd_create("code", 0);
		if (ftruncate(fd, PAGE) != 0)
			return 1;
		jit.writable = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		jit.code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
	} else {
		jit.writable = jit.code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
					       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	open_names(&jit, argv[1]);
	compile(&jit, "first");
	run_first(&jit);
	compile(&jit, "second");
	run_second(&jit);
	return 0;
}
