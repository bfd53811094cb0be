#include "libsample/store/reader.h"

#include "libsample/store/decode/content.h"
#include "libsample/store/format/header_chunk.h"
#include "libsample/store/format/source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct Reader {
	Source source;
	bool owns_fd;
	bool growing;
	uint32_t version;
	uint32_t salt;
	Header *header;
	bool has_end;
	TimeRange end_span;
	Content *content; /* once it is needed */
	uint64_t step;
	char *damage;
};

static Reader *reader_new(Source source)
{
	Reader *reader = g_new0(Reader, 1);
	reader->source = source;
	reader->source.name = g_strdup(source.name);
	return reader;
}

void reader_free(Reader *reader)
{
	if (!reader)
		return;
	g_clear_pointer(&reader->content, content_free);
	header_free(reader->header);
	if (reader->owns_fd)
		close(reader->source.fd);
	g_bytes_unref(reader->source.bytes);
	g_free((char *)reader->source.name);
	g_free(reader->damage);
	g_free(reader);
}

static bool refuse(const Reader *reader, GError **error, StoreError code, const char *why)
{
	g_set_error(error, STORE_ERROR, code, "%s %s", reader->source.name, why);
	return false;
}

static Cursor cursor_of(GBytes *bytes)
{
	return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* Gives the size of the header's chunk, or 0 if there is none. */
static bool read_preamble(Reader *reader, size_t *header_size, GError **error)
{
	g_autoptr(GBytes) start =
		source_read(&reader->source, 0, PREAMBLE_SIZE + CHUNK_HEAD_SIZE, error);
	if (!start)
		return false;
	Cursor cursor = cursor_of(start);
	if (!cursor_left(&cursor))
		return refuse(reader, error, STORE_ERROR_DAMAGED, "is empty");
	if (memcmp(cursor.at, FILE_MAGIC, MIN(cursor_left(&cursor), FILE_MAGIC_SIZE)) != 0)
		return refuse(reader, error, STORE_ERROR_FOREIGN, "is not a tally sample file");
	cursor_skip(&cursor, FILE_MAGIC_SIZE);

	uint32_t version = cursor_u32(&cursor);
	if (version > FORMAT_VERSION) {
		g_set_error(error, STORE_ERROR, STORE_ERROR_VERSION,
			    "%s has format version %u, and this tally reads up to version %d\n"
			    "Read it with a newer tally.",
			    reader->source.name, version, FORMAT_VERSION);
		return false;
	}
	reader->version = version;
	reader->salt = cursor_u32(&cursor);
	const uint8_t *head = cursor_bytes(&cursor, CHUNK_HEAD_SIZE);
	*header_size = head && version ? chunk_size(head, reader->salt) : 0;
	return true;
}

static bool read_header(Reader *reader, GError **error)
{
	size_t size;
	if (!read_preamble(reader, &size, error))
		return false;
	if (reader->source.size > MAX_FILE_SIZE)
		return refuse(reader, error, STORE_ERROR_DAMAGED,
			      "is larger than a sample file may be (256 MiB)");
	g_autoptr(GBytes) bytes =
		source_read(&reader->source, PREAMBLE_SIZE, MIN(size, MAX_HEADER_SIZE), error);
	if (!bytes)
		return false;
	Cursor cursor = cursor_of(bytes);
	Chunk chunk;
	if (chunk_take(&cursor, reader->salt, &chunk) == CHUNK_SOUND)
		reader->header = header_chunk_take(&chunk);
	if (!reader->header)
		return refuse(reader, error, STORE_ERROR_DAMAGED, "has a damaged header");
	reader->header->version = reader->version;
	return true;
}

static bool read_ends(Reader *reader, GError **error)
{
	if (!read_header(reader, error))
		return false;
	g_autoptr(GBytes) bytes = source_read(&reader->source, reader->source.size - END_CHUNK_SIZE,
					      END_CHUNK_SIZE, error);
	if (!bytes)
		return false;
	Cursor cursor = cursor_of(bytes);
	Chunk chunk;
	reader->has_end =
		chunk_take(&cursor, reader->salt, &chunk) == CHUNK_SOUND && chunk.type == CHUNK_END;
	if (reader->has_end)
		reader->end_span = chunk.span;
	return true;
}

Reader *reader_open(const char *path, GError **error)
{
	return reader_open_at(AT_FDCWD, path, 0, error);
}

Reader *reader_open_at(int directory, const char *path, int flags, GError **error)
{
	int fd = openat(directory, path, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0) {
		store_fail_to_read(error, "read", path);
		return NULL;
	}
	g_autoptr(Reader) reader = reader_new((Source){ .fd = fd, .name = path });
	reader->owns_fd = true;

	/* Test the lock before taking the size: a file that has no writer now will not grow. */
	struct flock lock = { .l_type = F_RDLCK };
	reader->growing = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
	struct stat status;
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
		refuse(reader, error, STORE_ERROR_FOREIGN, "is not a regular file");
		return NULL;
	}
	reader->source.size = status.st_size;
	return read_ends(reader, error) ? g_steal_pointer(&reader) : NULL;
}

Reader *reader_open_range(int fd, uint64_t offset, uint64_t size, const char *name, GError **error)
{
	g_autoptr(Reader) reader = reader_new((Source){ NULL, fd, offset, size, name });
	return read_ends(reader, error) ? g_steal_pointer(&reader) : NULL;
}

Reader *reader_open_bytes(GBytes *bytes, const char *name, GError **error)
{
	g_autoptr(Reader) reader =
		reader_new((Source){ g_bytes_ref(bytes), -1, 0, g_bytes_get_size(bytes), name });
	return read_ends(reader, error) ? g_steal_pointer(&reader) : NULL;
}

const Header *reader_header(const Reader *reader)
{
	return reader->header;
}

uint64_t reader_size(const Reader *reader)
{
	return reader->source.size;
}

bool reader_is_growing(const Reader *reader)
{
	return reader->growing && !reader->has_end;
}

static bool read_content(Reader *reader, GError **error)
{
	if (reader->content)
		return true;
	g_autoptr(GBytes) bytes = source_read(&reader->source, 0, reader->source.size, error);
	if (bytes)
		reader->content = content_new(bytes, reader->salt, reader->header);
	return bytes;
}

GBytes *reader_bytes(Reader *reader, GError **error)
{
	if (!reader_is_growing(reader))
		return source_read(&reader->source, 0, reader->source.size, error);
	return read_content(reader, error) ? content_closed_copy(reader->content, reader->salt)
					   : NULL;
}

/* False when the file cannot be read. reader_load() then gives the error. */
static bool find_span(Reader *reader, TimeRange *span)
{
	*span = reader->end_span;
	if (!reader->has_end && read_content(reader, NULL))
		*span = content_span(reader->content);
	return reader->has_end || reader->content;
}

TimeRange reader_span(Reader *reader)
{
	TimeRange span;
	find_span(reader, &span);
	return span.end > 1 ? span : NO_SPAN;
}

bool reader_overlaps(Reader *reader, TimeRange range)
{
	TimeRange span;
	return !find_span(reader, &span) ||
	       span_overlaps(span, time_range_in_slots(range, reader->header->resolution));
}

static bool check_chunk_types(const Reader *reader, GError **error)
{
	unsigned type = content_unknown_type(reader->content);
	if (type)
		g_set_error(error, STORE_ERROR, STORE_ERROR_VERSION,
			    "%s has a chunk of type %u, which this tally does not know\n"
			    "Read it with a newer tally.",
			    reader->source.name, type);
	return !type;
}

void reader_set_step(Reader *reader, uint64_t step)
{
	reader->step = step;
}

const Tables *reader_load(Reader *reader, TimeRange range, ReadDetail detail, GError **error)
{
	if (!read_content(reader, error) || !check_chunk_types(reader, error))
		return NULL;
	return content_load(reader->content, time_range_in_slots(range, reader->header->resolution),
			    detail, reader->step);
}

const Tables *reader_resume(Reader *reader, GError **error)
{
	struct stat status;
	if (fstat(reader->source.fd, &status) != 0) {
		store_fail(error, "read", reader->source.name);
		return NULL;
	}
	reader->source.size = MIN(status.st_size, MAX_FILE_SIZE);
	g_autoptr(GBytes) rest =
		source_read(&reader->source, content_size(reader->content), MAX_FILE_SIZE, error);
	const Tables *tables = rest ? content_resume(reader->content, rest, reader->salt) : NULL;
	return tables && check_chunk_types(reader, error) ? tables : NULL;
}

const GArray *reader_vitals(const Reader *reader)
{
	return content_vitals(reader->content);
}

const GArray *reader_log(const Reader *reader)
{
	return content_log(reader->content);
}

const StoredRow *reader_next_rows(Reader *reader, size_t *count)
{
	return content_next_rows(reader->content, count);
}

const char *reader_damage(Reader *reader)
{
	g_clear_pointer(&reader->damage, g_free);
	if (!reader->content)
		return NULL;
	size_t damaged = content_damaged_chunks(reader->content);
	if (damaged)
		reader->damage =
			g_strdup_printf("%s is damaged: %zu chunk%s skipped", reader->source.name,
					damaged, damaged == 1 ? " was" : "s were");
	else if (!content_is_closed(reader->content) && !reader->growing)
		reader->damage = g_strdup_printf(
			"%s ends early, so its last samples may be missing: its writer was killed, or it was truncated",
			reader->source.name);
	return reader->damage;
}
