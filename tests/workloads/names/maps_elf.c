/*
 * maps_elf FILE START OFFSET file|memfd: runs the function at OFFSET in the ELF that lies START
 * bytes into FILE, as a loader of its own would. The function must need no relocation.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;
	int fd = open(argv[1], O_RDONLY);
	if (strcmp(argv[4], "memfd") == 0) {
		int copy = memfd_create("plugin", 0);
		sendfile(copy, fd, NULL, 1 << 30);
		fd = copy;
	}
	long offset = atol(argv[2]) + atol(argv[3]);
	long into_page = offset % getpagesize();
	char *code = mmap(NULL, into_page + 256, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
			  offset - into_page);
	if (code == MAP_FAILED)
		return 1;
	while (clock() < CLOCKS_PER_SEC / 5)
		((void (*)(void))(code + into_page))();
	return 0;
}
