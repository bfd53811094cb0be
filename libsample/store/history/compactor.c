#include "libsample/store/history/compactor.h"

#include "libsample/store/directory.h"
#include "libsample/store/history/compaction.h"
#include "libsample/store/retention.h"

#include <malloc.h>

struct Compactor {
	Session *session;
	CompactorTell tell;
	GThread *thread;
	atomic_bool stop;
};

static void warn(const char *message, void *data)
{
	const Compactor *compactor = data;
	g_autofree char *text =
		g_strdup_printf("no summary was made in %s: %s", compactor->session->path, message);
	compactor->tell(text);
}

/*
 * Waits until the writer ends a file. Its tables are empty then, which leaves memory for making a
 * summary.
 */
static void wait_for_file(Compactor *compactor, uint64_t *files_seen)
{
	Session *session = compactor->session;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&session->mutex);
	while (session->files_ended == *files_seen && !compactor->stop)
		g_cond_wait(&session->file_ended, &session->mutex);
	*files_seen = session->files_ended;
}

static void *run(void *data)
{
	Compactor *compactor = data;
	g_autoptr(GHashTable) refused =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	CompactionOptions options = { .live = true,
				      .stop = &compactor->stop,
				      .refused = refused,
				      .warn = warn,
				      .data = compactor };
	int told = -1;
	for (uint64_t files_seen = 0; !compactor->stop; wait_for_file(compactor, &files_seen)) {
		g_autoptr(GError) error = NULL;
		options.bounds = retention_of(compactor->session);
		compaction_run(compactor->session, &options, &error);
		malloc_trim(0);
		/* A source that retention removed meanwhile is no fault. */
		if (error && error->code != told && error->code != G_FILE_ERROR_NOENT &&
		    !compactor->stop)
			warn(error->message, compactor);
		told = error ? error->code : -1;
	}
	return NULL;
}

Compactor *compactor_start(Session *session, CompactorTell tell)
{
	Compactor *compactor = g_new(Compactor, 1);
	*compactor = (Compactor){ .session = session, .tell = tell };
	compactor->thread = g_thread_new("summaries", run, compactor);
	return compactor;
}

void compactor_stop(Compactor *compactor)
{
	compactor->stop = true;
	directory_tell_file_ended(compactor->session);
	g_thread_join(compactor->thread);
	g_free(compactor);
}
