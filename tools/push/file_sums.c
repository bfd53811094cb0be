#include "tools/push/file_sums.h"

FileSums *file_sums_new(Reader *reader)
{
	FileSums *file = g_new(FileSums, 1);
	*file = (FileSums){ .reader = reader, .rows = minute_rows_make() };
	return file;
}

void file_sums_free(FileSums *file)
{
	minute_rows_clear(&file->rows);
	content_ids_clear(&file->ids);
	reader_free(file->reader);
	g_free(file);
}

bool file_sums_is_of(const FileSums *file, const Reader *reader)
{
	const Header *own = reader_header(file->reader), *other = reader_header(reader);
	return own->sequence == other->sequence && memcmp(own->uuid, other->uuid, UUID_SIZE) == 0;
}

bool file_sums_update(FileSums *file, uint64_t sent_rows, GError **error)
{
	file->tables = file->tables ? reader_resume(file->reader, error)
				    : reader_load(file->reader, ALL_TIME, READ_SAMPLES, error);
	if (!file->tables)
		return false;
	content_ids_update(&file->ids, reader_header(file->reader), file->tables);
	minute_rows_read(&file->rows, file->reader, file->tables, &file->ids, sent_rows);
	return true;
}
