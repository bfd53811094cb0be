/* Spends its time under a stack that unwinders tend to get wrong.
 * Usage: hard_stacks CASE CPU-SECONDS, where CASE is one of the names in main() */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile uint64_t sink;
static double seconds;

static int has_time_left(void)
{
	return (double)clock() / CLOCKS_PER_SEC < seconds;
}

NOINLINE __attribute__((noreturn)) void spin(void)
{
	while (has_time_left())
		for (int i = 0; i < 1000000; i++)
			sink += i;
	_exit(0);
}

/* Its return address is past its last byte. */
NOINLINE void ends_in_a_call(void)
{
	sink++;
	spin();
}

NOINLINE void handler(int number)
{
	sink += number;
	spin();
}

/* The signal arrives at its first byte. */
NOINLINE void traps_at_once(void)
{
	__builtin_trap();
}

static void trap_with_flags(int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };
	sigaction(SIGILL, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
}

NOINLINE void interrupted(void)
{
	trap_with_flags(0);
	traps_at_once();
}

NOINLINE void on_alternate_stack(void)
{
	static char stack[64 << 10];
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
	trap_with_flags(SA_ONSTACK);
	traps_at_once();
}

/* Most of its pages are never touched. */
NOINLINE void huge_frame(void)
{
	volatile char frame[128 << 10];
	frame[0] = 1;
	sink += frame[0];
	spin();
}

NOINLINE void recurse(int depth)
{
	volatile char frame[256];
	frame[0] = 1;
	if (depth > 1)
		recurse(depth - 1);
	else if (has_time_left())
		spin();
	sink += frame[0];
}

NOINLINE void deep(void)
{
	recurse(1100);
}

NOINLINE void reads_the_clock(void)
{
	struct timespec now;
	while (has_time_left())
		for (int i = 0; i < 20000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

NOINLINE __attribute__((cold)) void rarely(void)
{
	if (has_time_left())
		spin();
}

/* gcc moves the call to has_cold_part.cold, which runs in this frame and has CFI of its own. */
NOINLINE void has_cold_part(void)
{
	volatile char frame[200];
	frame[0] = 0;
	if (has_time_left()) {
		rarely();
		frame[1] = 1;
	}
	sink += frame[0];
}

NOINLINE void *thread_routine(void *unused)
{
	sink += !unused;
	spin();
}

NOINLINE void in_a_thread(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, thread_routine, NULL);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "noreturn", ends_in_a_call },
		{ "signal", interrupted },
		{ "alternate", on_alternate_stack },
		{ "huge", huge_frame },
		{ "deep", deep },
		{ "clock", reads_the_clock },
		{ "cold", has_cold_part },
		{ "thread", in_a_thread },
	};
	if (argc != 3)
		return 2;
	seconds = (double)clock() / CLOCKS_PER_SEC + atof(argv[2]);
	for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
		if (strcmp(argv[1], cases[i].name) == 0)
			cases[i].run();
	return 0;
}
