/* The command itself is run, so that a route can never give another answer than it does. */
#include "tools/cli/end_signals.h"
#include "tools/views/web/question.h"
#include "tools/views/web/request.h"

#include <glib/gstdio.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MOST_OUTPUT_MB = 64,
	WATCH_INTERVAL_MS = 100,
	BLOCK = 1 << 14,
};

typedef struct {
	GPid pid;
	struct pollfd output, messages; /* a descriptor is -1 once it has ended */
} Child;

static void prepare_child(void *unused G_GNUC_UNUSED)
{
	end_signals_release();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool start_child(const Question *question, Child *child, GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	if (!self)
		return false;
	g_autofree char *directory = g_path_get_dirname(self);
	g_autofree char *program = g_strdup_printf("%s/tally-%s", directory, question->name);
	g_autoptr(GPtrArray) words = question_arguments(question);
	g_ptr_array_insert(words, 0, "--format=json");
	g_ptr_array_insert(words, 0, program);
	*child = (Child){ .output.events = POLLIN, .messages.events = POLLIN };
	return g_spawn_async_with_pipes(NULL, (char **)words->pdata, NULL,
					G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
					prepare_child, NULL, &child->pid, NULL, &child->output.fd,
					&child->messages.fd, error);
}

/* Gives how many bytes it copied. */
static size_t copy_block(struct pollfd *from, FILE *to)
{
	char block[BLOCK];
	if (!from->revents)
		return 0;
	ssize_t size = read(from->fd, block, sizeof block);
	if (size <= 0)
		g_close(g_steal_fd(&from->fd), NULL);
	return fwrite(block, 1, MAX(size, 0), to);
}

static bool relay(Child *child, const ProgressCallback *on_progress, FILE *out, FILE *messages,
		  GError **error)
{
	for (size_t size = 0; size <= MOST_OUTPUT_MB * 1000000UL;) {
		if (child->output.fd < 0 && child->messages.fd < 0)
			return true;
		if (!progress_callback_call(on_progress, 0, 0, error))
			return false;
		struct pollfd pipes[] = { child->output, child->messages };
		poll(pipes, G_N_ELEMENTS(pipes), WATCH_INTERVAL_MS);
		size += copy_block(&pipes[0], out) + copy_block(&pipes[1], messages);
		child->output.fd = pipes[0].fd;
		child->messages.fd = pipes[1].fd;
	}
	g_set_error(error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE,
		    "the answer is larger than %d MB\nSelect less, or run the command itself.",
		    MOST_OUTPUT_MB);
	return false;
}

/* Gives its wait status. */
static int end_child(Child *child, bool by_force)
{
	if (by_force)
		kill(child->pid, SIGKILL);
	if (child->output.fd >= 0)
		close(child->output.fd);
	if (child->messages.fd >= 0)
		close(child->messages.fd);
	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	return status;
}

bool command_answer(const Question *question, FILE *out, GError **error)
{
	Child child;
	if (!start_child(question, &child, error))
		return false;
	g_autofree char *said = NULL;
	size_t size;
	FILE *messages = open_memstream(&said, &size);
	bool is_whole = relay(&child, question->on_progress, out, messages, error);
	fclose(messages);
	int status = end_child(&child, !is_whole);
	if (is_whole && WIFSIGNALED(status))
		g_set_error(error, HTTP_ERROR, HTTP_UNPROCESSABLE,
			    "tally %s was ended by signal %d", question->name, WTERMSIG(status));
	else if (is_whole && status)
		g_set_error_literal(error, HTTP_ERROR,
				    WEXITSTATUS(status) == EXIT_USAGE ? HTTP_BAD_REQUEST
								      : HTTP_UNPROCESSABLE,
				    g_strchomp(said));
	return is_whole && !status;
}
