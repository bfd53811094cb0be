/* other_execs vfork|thread COPY: runs `before_exec`, and starts COPY that way, to run `after_exec`.
 */
#include "../names/spin.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static __attribute__((noinline)) void before_exec(void)
{
	SPIN(100);
}

static __attribute__((noinline)) void after_exec(void)
{
	/* Another time, so that the compiler cannot merge the two functions. */
	SPIN(101);
}

static void *exec_program(void *program)
{
	before_exec();
	execl(program, program, NULL);
	_exit(1);
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		after_exec();
		return 0;
	}
	if (strcmp(argv[1], "thread") == 0) {
		pthread_create(&(pthread_t){ 0 }, NULL, exec_program, argv[2]);
		pause();
	}
	/* NOLINTNEXTLINE: the child of a vfork working before its exec is the case to test. */
	if (vfork() == 0)
		exec_program(argv[2]); /* NOLINT */
	return wait(NULL) < 0;
}
