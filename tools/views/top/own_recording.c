#include "tools/views/top/own_recording.h"

#include "tools/cli/temporary.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MESSAGE_SIZE = 4096
};

struct OwnRecording {
	Temporary *directory;
	int messages; /* record's stderr */
	GPid pid;     /* 0 once it has been waited for */
};

static void prepare_child(G_GNUC_UNUSED gpointer data)
{
	/* Its own process group shields it from Ctrl-C and Ctrl-Z, and it dies when we do. */
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool spawn(OwnRecording *recording, const char *const *options, GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	if (!self)
		return false;
	g_autofree char *commands = g_path_get_dirname(self);
	g_autofree char *record = g_build_filename(commands, "tally-record", NULL);
	g_autofree char *age = g_strdup_printf("--max-age=%dm", RECORDING_KEPT_MINUTES);
	const char *fixed[] = { record, "-d", own_recording_directory(recording),
				"--flush-interval=1s", age };

	g_autoptr(GPtrArray) words = g_ptr_array_new();
	for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
		g_ptr_array_add(words, (gpointer)fixed[i]);
	for (; *options; options++)
		g_ptr_array_add(words, (gpointer)*options);
	g_ptr_array_add(words, NULL);
	return g_spawn_async_with_fds(NULL, (char **)words->pdata, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
				      prepare_child, NULL, &recording->pid, -1, recording->messages,
				      recording->messages, error);
}

OwnRecording *own_recording_start(const char *const *options, GError **error)
{
	Temporary *directory = temporary_directory_new("tally-top-XXXXXX", error);
	if (!directory)
		return NULL;
	g_autoptr(OwnRecording) recording = g_new(OwnRecording, 1);
	*recording = (OwnRecording){ directory, memfd_create("messages", MFD_CLOEXEC), 0 };
	return spawn(recording, options, error) ? g_steal_pointer(&recording) : NULL;
}

void own_recording_end(OwnRecording *recording)
{
	if (recording->pid) {
		/* Nothing that it has yet to write is wanted. */
		kill(recording->pid, SIGKILL);
		waitpid(recording->pid, NULL, 0);
	}
	temporary_free(recording->directory);
	close(recording->messages);
	g_free(recording);
}

const char *own_recording_directory(const OwnRecording *recording)
{
	return temporary_path(recording->directory);
}

bool own_recording_is_running(OwnRecording *recording, GError **error)
{
	int status;
	if (!recording->pid)
		return false;
	if (waitpid(recording->pid, &status, WNOHANG) == 0)
		return true;
	recording->pid = 0;
	if (status != 0) {
		char message[MESSAGE_SIZE] = "";
		bool has_message = pread(recording->messages, message, sizeof message - 1, 0) > 0;
		g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, "cannot record\n%s",
			    has_message ? g_strchomp(message) : "tally record was killed");
	}
	return false;
}
