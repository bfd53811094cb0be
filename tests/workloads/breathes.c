/* A quiet service, whose resident memory changes every few seconds. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	for (srandom(getpid());;) {
		size_t size = 4096 * (1 + random() % 256);
		void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				    -1, 0);
		memset(memory, 1, size);
		sleep(5 + random() % 10);
		munmap(memory, size);
	}
}
