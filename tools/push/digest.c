#include "tools/push/digest.h"

Digest *digest_new(Reader *reader)
{
	Digest *digest = g_new(Digest, 1);
	*digest = (Digest){ .reader = reader, .rows = minute_rows_make() };
	return digest;
}

void digest_free(Digest *digest)
{
	minute_rows_clear(&digest->rows);
	content_ids_clear(&digest->ids);
	reader_free(digest->reader);
	g_free(digest);
}

bool digest_is_of(const Digest *digest, const Reader *reader)
{
	const Header *own = reader_header(digest->reader), *other = reader_header(reader);
	return own->sequence == other->sequence && memcmp(own->uuid, other->uuid, UUID_SIZE) == 0;
}

bool digest_update(Digest *digest, uint64_t sent_rows, GError **error)
{
	digest->tables = digest->tables
				 ? reader_resume(digest->reader, error)
				 : reader_load(digest->reader, ALL_TIME, READ_SAMPLES, error);
	if (!digest->tables)
		return false;
	content_ids_update(&digest->ids, reader_header(digest->reader), digest->tables);
	minute_rows_read(&digest->rows, digest->reader, digest->tables, &digest->ids, sent_rows);
	return true;
}
