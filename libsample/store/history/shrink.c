#include "libsample/store/history/shrink.h"

#include "libsample/store/directory.h"
#include "libsample/store/reader.h"
#include "libsample/store/retention.h"
#include "libsample/store/thinning.h"

#include <fcntl.h>

static bool list(const Session *session, Pieces *pieces, GError **error)
{
	return pieces_list(session->fd, pieces) || store_fail(error, "list", session->path);
}

/*
 * Ages go by the samples and not by mtime, since a copy of a session has new files with old
 * samples. A file whose samples have no times never expires.
 */
static bool expire(const Session *session, Retention bounds, GError **error)
{
	g_auto(Pieces) pieces = { 0 };
	if (!list(session, &pieces, error))
		return false;
	for (Piece *piece = pieces.start; piece < pieces.end; piece++) {
		g_autoptr(Reader) reader =
			reader_open_at(session->fd, piece->name, O_NOFOLLOW, NULL);
		piece->changed = (reader ? reader_span(reader).end : 0) ?: INT64_MAX;
	}
	thinning_expire(session->fd, &pieces, retention_cutoff(bounds), NULL);
	return true;
}

static bool thin(const Session *session, uint64_t max_size, bool *dropped, GError **error)
{
	g_auto(Pieces) pieces = { 0 };
	if (!list(session, &pieces, error))
		return false;
	uint64_t size = pieces_measure(&pieces, session->fd);
	const Piece *newest = NULL;
	for (const Piece *root = pieces.start; root < pieces.end; root = root->next)
		newest = root;
	if (newest && newest->size > max_size)
		return compaction_fail_to_fit(session, newest->size, error);

	while (size > max_size) {
		uint64_t freed = thinning_step(session->fd, &pieces);
		if (!freed) {
			freed = thinning_drop_oldest(session->fd, &pieces, newest->name);
			*dropped |= freed > 0;
		}
		if (!freed)
			return store_fail(error, "remove files from", session->path);
		size -= freed;
	}
	return true;
}

bool shrink_session(Session *session, const CompactionOptions *options, bool *dropped,
		    GError **error)
{
	Retention bounds = options->bounds;
	*dropped = false;
	return (!bounds.max_age || expire(session, bounds, error)) &&
	       compaction_run(session, options, error) &&
	       (!bounds.max_size || thin(session, bounds.max_size, dropped, error));
}
