/*
 * A file or directory that must not outlast the command. It is removed when it is freed, and when
 * a signal such as Ctrl-C ends the process. Make and free them on one thread.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct Temporary Temporary;

/* A directory in $TMPDIR, which must get no subdirectories. `name` ends in XXXXXX. */
Temporary *temporary_directory_new(const char *name, GError **error);
/* A file beside `path`, open for writing in `fd`. On failure it returns NULL and sets errno. */
Temporary *temporary_file_new(const char *path, mode_t mode, int *fd);
/*
 * Has a signal remove the lock and the hidden files of a session that we hold open, and its
 * directory too if `is_new`. Freeing this removes nothing: close the session next, with both steps
 * under one SignalDelay.
 */
Temporary *temporary_staging_new(const char *directory, bool is_new);
void temporary_free(Temporary *temporary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Temporary, temporary_free)

const char *temporary_path(const Temporary *temporary);

/*
 * While a SignalDelay is in scope, a signal that would end the process is put off. Use it for short
 * steps only.
 */
typedef bool SignalDelay;
SignalDelay signal_delay_begin(void);
void signal_delay_end(SignalDelay *delay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SignalDelay, signal_delay_end)

/* The next Ctrl-C does nothing. */
void signal_outlive_one_interrupt(void);
