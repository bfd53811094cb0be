#include "libsample/store/directory.h"

#include "libsample/store/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Parses the name that a hidden file will have once it is committed. */
static bool parse_hidden_name(const char *name, Piece *piece)
{
	if (!g_str_has_suffix(name, HIDDEN_SUFFIX))
		return false;
	g_autofree char *shown = g_strndup(name, strrchr(name, '.') - name);
	return piece_parse_name(shown, piece);
}

static int is_hidden(const struct dirent *entry)
{
	return parse_hidden_name(entry->d_name, &(Piece){ 0 });
}

GPtrArray *directory_hidden_names(const Session *session)
{
	struct dirent **entries;
	int count = scandirat(session->fd, ".", &entries, is_hidden, alphasort);
	if (count < 0)
		return NULL;
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	for (int i = 0; i < count; i++) {
		g_ptr_array_add(names, g_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return names;
}

static int is_foreign(const struct dirent *entry)
{
	static const char *const ours[] = {
		".", "..", LOCK_NAME, CONTROL_SOCKET, PREVIOUS_DIRECTORY, "lost+found", NULL
	};
	return !g_strv_contains(ours, entry->d_name) &&
	       !piece_parse_name(entry->d_name, &(Piece){ 0 }) && !is_hidden(entry);
}

bool directory_is_all_ours(const Session *session)
{
	struct dirent **entries = NULL;
	int count = scandirat(session->fd, ".", &entries, is_foreign, NULL);
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return count == 0;
}

char *directory_file_name(uint32_t run, uint32_t sequence, const char *suffix)
{
	return g_strdup_printf("%06u-%06u%s", run, sequence, suffix);
}

bool directory_next_run(const Session *session, uint32_t *run, GError **error)
{
	g_auto(Pieces) pieces = { 0 };
	g_autoptr(GPtrArray) hidden = directory_hidden_names(session);
	if (!hidden || !pieces_list(session->fd, &pieces))
		return store_fail(error, "list", session->path);
	uint64_t last = 0;
	for (const Piece *piece = pieces.start; piece < pieces.end; piece++)
		last = piece->run < INT32_MAX ? MAX(last, piece->run) : last;
	for (size_t i = 0; i < hidden->len; i++) {
		Piece piece;
		if (parse_hidden_name(hidden->pdata[i], &piece) && piece.run < INT32_MAX)
			last = MAX(last, piece.run);
	}
	*run = last + 1;
	return true;
}

void directory_hand_over(const Session *session, int fd)
{
	/*
	 * Where chown is refused, as on NFS, the file stays ours, and readers get an error about
	 * permissions.
	 */
	if (session->owner != (uid_t)-1 || session->group != (gid_t)-1)
		(void)!fchown(fd, session->owner, session->group);
}

void directory_share_file(const Session *session, int fd)
{
	if (!session->mode)
		directory_hand_over(session, fd);
	else if (fchown(fd, session->owner, session->group) == 0)
		fchmod(fd, session->mode);
}

void directory_tell_file_ended(Session *session)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&session->mutex);
	session->files_ended++;
	g_cond_broadcast(&session->file_ended);
}

bool directory_fail(const Session *session, GError **error, const char *action, const char *name)
{
	int cause = errno;
	g_autofree char *path = g_build_filename(session->path, name, NULL);
	errno = cause;
	return store_fail(error, action, path);
}
