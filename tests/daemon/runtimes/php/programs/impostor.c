/* Has PHP's symbols and none of its structures. -DVERSION says which it claims to be. */
#include <time.h>

const char header[] = "X-Powered-By: PHP/" VERSION;
void *zend_compile_file;
#ifndef THREAD_SAFE
void *executor_globals[128];
#endif

__attribute__((noinline)) void execute_ex(void)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

int main(void)
{
	execute_ex();
	return 0;
}
