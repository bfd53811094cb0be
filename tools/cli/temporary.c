#include "tools/cli/temporary.h"

#include "libsample/store/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

struct Temporary {
	char *path;
	bool is_staging;
	bool keeps_directory;
	Temporary *next;
};

/*
 * Global, because a signal handler can reach nothing else. The list changes only under a
 * SignalDelay.
 */
static struct {
	Temporary *first;
	atomic_int delays;
	atomic_int waiting_signal;
	atomic_bool outlives_interrupt;
} process;

static bool is_staged(const char *name)
{
	return strcmp(name, LOCK_NAME) == 0 || g_str_has_suffix(name, HIDDEN_SUFFIX);
}

/* This runs in the signal handler too, so it must not allocate. */
static void remove_temporary(const Temporary *temporary)
{
	int directory = open(temporary->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0) {
		unlink(temporary->path);
		return;
	}
	_Alignas(struct dirent64) char entries[4096];
	for (ssize_t size; (size = getdents64(directory, entries, sizeof entries)) > 0;) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)&entries[at];
			if (!temporary->is_staging || is_staged(entry->d_name))
				unlinkat(directory, entry->d_name, 0);
			at += entry->d_reclen;
		}
	}
	close(directory);
	if (!temporary->keeps_directory)
		rmdir(temporary->path);
}

static void end_process(int number)
{
	if (number == SIGINT && atomic_exchange(&process.outlives_interrupt, false))
		return;
	process.waiting_signal = number;
	if (process.delays)
		return;
	for (const Temporary *each = process.first; each; each = each->next)
		remove_temporary(each);
	signal(number, SIG_DFL);
	raise(number);
}

/* A signal that is ignored, as under nohup, or that the command handles itself, stays so. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ };
	const struct sigaction ours = { .sa_handler = end_process, .sa_flags = SA_RESTART };
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		struct sigaction now;
		if (sigaction(numbers[i], NULL, &now) == 0 && now.sa_handler == SIG_DFL)
			sigaction(numbers[i], &ours, NULL);
	}
}

SignalDelay signal_delay_begin(void)
{
	process.delays++;
	catch_signals();
	return true;
}

void signal_delay_end(SignalDelay *delay G_GNUC_UNUSED)
{
	if (--process.delays == 0 && process.waiting_signal)
		end_process(process.waiting_signal);
}

void signal_outlive_one_interrupt(void)
{
	process.outlives_interrupt = true;
	catch_signals();
}

static Temporary *add(Temporary temporary)
{
	temporary.next = process.first;
	process.first = g_new(Temporary, 1);
	*process.first = temporary;
	return process.first;
}

Temporary *temporary_directory_new(const char *name, GError **error)
{
	g_auto(SignalDelay) delay G_GNUC_UNUSED = signal_delay_begin();
	char *path = g_dir_make_tmp(name, error);
	return path ? add((Temporary){ .path = path }) : NULL;
}

Temporary *temporary_file_new(const char *path, mode_t mode, int *fd)
{
	g_auto(SignalDelay) delay G_GNUC_UNUSED = signal_delay_begin();
	g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
	*fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, (int)mode);
	return *fd < 0 ? NULL : add((Temporary){ .path = g_steal_pointer(&draft) });
}

Temporary *temporary_staging_new(const char *directory, bool is_new)
{
	g_auto(SignalDelay) delay G_GNUC_UNUSED = signal_delay_begin();
	return add((Temporary){
		.path = g_strdup(directory), .is_staging = true, .keeps_directory = !is_new });
}

void temporary_free(Temporary *temporary)
{
	g_auto(SignalDelay) delay G_GNUC_UNUSED = signal_delay_begin();
	if (!temporary->is_staging)
		remove_temporary(temporary);
	Temporary **link = &process.first;
	while (*link != temporary)
		link = &(*link)->next;
	*link = temporary->next;
	g_free(temporary->path);
	g_free(temporary);
}

const char *temporary_path(const Temporary *temporary)
{
	return temporary->path;
}
