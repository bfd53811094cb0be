#include "tools/debuginfo/child_job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CPU_MICROSECONDS = 250000
};

/* The child has only this thread, and must run none of the parent's handlers. */
static void limit_self(void)
{
	sigset_t others;
	sigfillset(&others);
	sigdelset(&others, SIGPROF);
	sigprocmask(SIG_SETMASK, &others, NULL);
	signal(SIGPROF, SIG_DFL);
	prctl(PR_SET_DUMPABLE, 0);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = CPU_MICROSECONDS }, NULL);
}

/* The answer is the text, a NUL and the result, so that the parent can tell if it was cut short. */
static G_GNUC_NORETURN void answer(ChildJob *job, const char *input, GString *output, int fd)
{
	limit_self();
	char result = (char)job(input, output);
	g_string_append_c(g_string_append_c(output, '\0'), result);
	_exit(write(fd, output->str, output->len) != (ssize_t)output->len);
}

static int read_answer(int fd, GString *output)
{
	g_autoptr(GString) text = g_string_new(NULL);
	char block[4096];
	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0;) {
		g_string_append_len(text, block, size);
		if (text->len >= 2 && text->str[text->len - 2] == '\0') {
			g_string_assign(output, text->str);
			return (unsigned char)text->str[text->len - 1];
		}
	}
	return 0;
}

int child_job_run(ChildJob *job, const char *input, GString *output)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return 0;
	pid_t child = fork();
	if (child == 0) {
		close(ends[0]);
		answer(job, input, output, ends[1]);
	}
	close(ends[1]);
	int result = read_answer(ends[0], output);
	close(ends[0]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return result;
}
