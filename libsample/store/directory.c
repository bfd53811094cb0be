#include "libsample/store/directory.h"

#include "libsample/control/control.h"
#include "libsample/store/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789"

static bool is_sample_name(const char *name, const char *suffix)
{
	size_t run = strspn(name, DIGITS);
	if (!run || name[run] != '-')
		return false;
	size_t sequence = strspn(name + run + 1, DIGITS);
	return sequence && g_str_equal(name + run + 1 + sequence, suffix);
}

static int compare_names(const void *first, const void *second)
{
	char *a, *b;
	uint64_t run_a = strtoull(*(char *const *)first, &a, 10);
	uint64_t run_b = strtoull(*(char *const *)second, &b, 10);
	if (run_a != run_b)
		return run_a < run_b ? -1 : 1;
	uint64_t sequence_a = strtoull(a + 1, NULL, 10), sequence_b = strtoull(b + 1, NULL, 10);
	return (sequence_a > sequence_b) - (sequence_a < sequence_b);
}

GPtrArray *directory_names(int fd, const char *suffix)
{
	struct dirent **entries;
	int count = scandirat(fd, ".", &entries, NULL, NULL);
	if (count < 0)
		return NULL;
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	for (int i = 0; i < count; i++) {
		if (is_sample_name(entries[i]->d_name, suffix))
			g_ptr_array_add(names, g_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	g_ptr_array_sort(names, compare_names);

	/* A file that is replaced while the directory is read may be listed twice. */
	for (size_t i = names->len; i-- > 1;)
		if (g_str_equal(names->pdata[i], names->pdata[i - 1]))
			g_ptr_array_remove_index(names, i);
	return names;
}

static int is_foreign(const struct dirent *entry)
{
	static const char *const ours[] = {
		".", "..", LOCK_NAME, CONTROL_SOCKET, PREVIOUS_DIRECTORY, "lost+found", NULL
	};
	return !g_strv_contains(ours, entry->d_name) &&
	       !is_sample_name(entry->d_name, SAMPLE_SUFFIX) &&
	       !is_sample_name(entry->d_name, HIDDEN_SUFFIX);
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
	uint64_t last = 0;
	const char *suffixes[] = { SAMPLE_SUFFIX, HIDDEN_SUFFIX };
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		g_autoptr(GPtrArray) names = directory_names(session->fd, suffixes[i]);
		if (!names)
			return store_fail(error, "list", session->path);
		for (size_t n = 0; n < names->len; n++) {
			uint64_t number = strtoull(names->pdata[n], NULL, 10);
			if (number < INT32_MAX)
				last = MAX(last, number);
		}
	}
	*run = last + 1;
	return true;
}

void directory_hand_over(const Session *session, int fd)
{
	/* Where that is refused, as on NFS, it stays ours and readers are told about permissions.
	 */
	if (session->owner != (uid_t)-1 || session->group != (gid_t)-1)
		(void)!fchown(fd, session->owner, session->group);
}

void directory_share_file(const Session *session, int fd)
{
	if (session->kind != SESSION_SHARED)
		directory_hand_over(session, fd);
	else if (session->group != (gid_t)-1 && fchown(fd, -1, session->group) == 0)
		fchmod(fd, 0640);
}

bool directory_fail(const Session *session, GError **error, const char *action, const char *name)
{
	int cause = errno;
	g_autofree char *path = g_build_filename(session->path, name, NULL);
	errno = cause;
	return store_fail(error, action, path);
}
