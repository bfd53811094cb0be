/* dies HOW: ends in that way, under main, serve and die. With "wait" it waits for a signal. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static int *volatile nowhere;
static void (*volatile nothing)(void);

static APART void pass_on(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void exit_as_killed(int number)
{
	_exit(128 + number);
}

static void exit_quietly(int number)
{
	_exit(number != SIGTERM);
}

static APART void die(const char *how)
{
	if (strcmp(how, "abort") == 0)
		abort();
	else if (strcmp(how, "call") == 0)
		nothing();
	else
		nowhere[2] = 1;
}

static APART void *serve(void *how)
{
	die(how);
	return NULL;
}

static void wait_for_signal(void (*handler)(int))
{
	signal(SIGTERM, handler);
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	char *how = argv[argc - 1];
	pthread_t thread;
	if (strcmp(how, "wait") == 0)
		wait_for_signal(SIG_DFL);
	if (strcmp(how, "wait-and-pass-on") == 0)
		wait_for_signal(pass_on);
	if (strcmp(how, "wait-and-exit-143") == 0)
		wait_for_signal(exit_as_killed);
	if (strcmp(how, "wait-and-exit-0") == 0)
		wait_for_signal(exit_quietly);
	if (strcmp(how, "handler") == 0)
		sigaction(SIGSEGV,
			  &(struct sigaction){ .sa_handler = pass_on, .sa_flags = SA_NODEFER },
			  NULL);
	if (strcmp(how, "thread") == 0 && pthread_create(&thread, NULL, serve, how) == 0)
		pthread_join(thread, NULL);
	serve(how);
	return 0;
}
