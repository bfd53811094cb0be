#include "libsample/store/archive.h"

#include "libsample/image/cursor.h"
#include "libsample/image/regular_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#define MAGIC "TALLYARC"

enum {
	ARCHIVE_VERSION = 1,
	MAGIC_SIZE = sizeof MAGIC - 1,
	START_SIZE = MAGIC_SIZE + 4,
	MEMBER_HEAD_SIZE = 32,
	MOST_KEY_SIZE = 255,
	MOST_MEMBERS = 1 << 20,
	/*
	 * Readers refuse a member that expands more than this, as a guard against decompression
	 * bombs. So content that compresses better is stored as it is.
	 */
	MOST_EXPANSION = 50,
};

typedef struct {
	char *key;
	uint64_t offset;
	uint64_t stored_size;
	uint64_t size; /* larger only when it is compressed */
	uint64_t checksum;
} Member;

struct Archive {
	char *path;
	int fd;
	GPtrArray *sample_files; /* of Member, in order */
	GHashTable *others;	 /* of Member, by lookup_key() */
};

static void write_unsigned(FILE *out, uint64_t value, size_t size)
{
	uint64_t little = htole64(value);
	fwrite(&little, size, 1, out);
}

void archive_write_start(FILE *out)
{
	fputs(MAGIC, out);
	write_unsigned(out, ARCHIVE_VERSION, 4);
}

/* Sample files are compressed already, and are read in place. */
static GBytes *stored_form(MemberKind kind, GBytes *content)
{
	size_t size;
	const void *data = g_bytes_get_data(content, &size);
	if (kind == MEMBER_SAMPLES || !size)
		return g_bytes_ref(content);
	g_autofree void *packed = g_malloc(size);
	size_t packed_size = ZSTD_compress(packed, size - 1, data, size, ZSTD_CLEVEL_DEFAULT);
	if (ZSTD_isError(packed_size) || size > packed_size * MOST_EXPANSION)
		return g_bytes_ref(content);
	return g_bytes_new_take(g_steal_pointer(&packed), packed_size);
}

void archive_write_member(FILE *out, MemberKind kind, const char *key, GBytes *content)
{
	g_autoptr(GBytes) stored = stored_form(kind, content);
	size_t stored_size;
	const void *data = g_bytes_get_data(stored, &stored_size);
	size_t key_size = MIN(strlen(key), MOST_KEY_SIZE);
	write_unsigned(out, kind, 4);
	write_unsigned(out, key_size, 4);
	write_unsigned(out, stored_size, 8);
	write_unsigned(out, g_bytes_get_size(content), 8);
	write_unsigned(out, XXH3_64bits(data, stored_size), 8);
	fwrite(key, 1, key_size, out);
	if (stored_size)
		fwrite(data, 1, stored_size, out);
}

void archive_write_end(FILE *out)
{
	g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
	archive_write_member(out, MEMBER_END, "", nothing);
}

static void member_free(void *member)
{
	g_free(((Member *)member)->key);
	g_free(member);
}

void archive_free(Archive *archive)
{
	close(archive->fd);
	g_ptr_array_unref(archive->sample_files);
	g_hash_table_unref(archive->others);
	g_free(archive->path);
	g_free(archive);
}

static char *lookup_key(uint32_t kind, const char *key)
{
	return g_strdup_printf("%u/%s", kind, key);
}

/* Fails the cursor when the file ends sooner. */
static Cursor read_at(const Archive *archive, uint64_t offset, uint8_t *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(archive->fd, buffer + done, size - done, offset + done);
		if (got <= 0)
			return (Cursor){ .at = buffer, .end = buffer, .failed = true };
		done += got;
	}
	return cursor_over(buffer, size);
}

static bool damaged(const Archive *archive, const char *how, GError **error)
{
	g_set_error(error, STORE_ERROR, STORE_ERROR_DAMAGED, "the archive %s %s", archive->path,
		    how);
	return false;
}

static bool read_start(const Archive *archive, GError **error)
{
	uint8_t buffer[START_SIZE];
	Cursor start = read_at(archive, 0, buffer, sizeof buffer);
	const uint8_t *magic = cursor_bytes(&start, MAGIC_SIZE);
	uint32_t version = cursor_u32(&start);
	if (!magic || memcmp(magic, MAGIC, MAGIC_SIZE) != 0)
		g_set_error(error, STORE_ERROR, STORE_ERROR_FOREIGN,
			    "%s is neither a session's directory nor a file from tally archive",
			    archive->path);
	else if (version != ARCHIVE_VERSION)
		g_set_error(error, STORE_ERROR, STORE_ERROR_VERSION,
			    "%s is an archive of version %u, which needs a newer tally",
			    archive->path, version);
	else
		return true;
	return false;
}

static bool read_members(Archive *archive, uint64_t file_size, GError **error)
{
	uint64_t offset = START_SIZE;
	for (size_t count = 0; count <= MOST_MEMBERS; count++) {
		uint8_t buffer[MEMBER_HEAD_SIZE + MOST_KEY_SIZE];
		Cursor head =
			read_at(archive, offset, buffer, MIN(sizeof buffer, file_size - offset));
		uint32_t kind = cursor_u32(&head);
		uint32_t key_size = cursor_u32(&head);
		Member member = { .offset = offset + MEMBER_HEAD_SIZE + key_size };
		member.stored_size = cursor_u64(&head);
		member.size = cursor_u64(&head);
		member.checksum = cursor_u64(&head);
		const char *key = (const char *)cursor_bytes(&head, key_size);
		if (head.failed || member.stored_size > file_size - member.offset)
			return damaged(archive, "is cut short or damaged: copy it again", error);
		if (kind == MEMBER_END)
			return member.size == 0 || damaged(archive, "is damaged", error);
		if (member.size < member.stored_size ||
		    member.size / MOST_EXPANSION > member.stored_size)
			return damaged(archive, "has a member of an impossible size", error);

		member.key = g_strndup(key, key_size);
		Member *kept = g_new(Member, 1);
		*kept = member;
		if (kind == MEMBER_SAMPLES)
			g_ptr_array_add(archive->sample_files, kept);
		else
			g_hash_table_insert(archive->others, lookup_key(kind, member.key), kept);
		offset = member.offset + member.stored_size;
	}
	return damaged(archive, "has more than a million members", error);
}

Archive *archive_open(const char *path, GError **error)
{
	int fd = regular_file_open(AT_FDCWD, path, 0, error);
	if (fd < 0)
		return NULL;
	g_autoptr(Archive) archive = g_new(Archive, 1);
	*archive = (Archive){
		.path = g_strdup(path),
		.fd = fd,
		.sample_files = g_ptr_array_new_with_free_func(member_free),
		.others = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, member_free),
	};
	struct stat status;
	if (fstat(fd, &status) != 0) {
		store_fail(error, "read", path);
		return NULL;
	}
	if (!read_start(archive, error) ||
	    !read_members(archive, MAX(status.st_size, START_SIZE), error))
		return NULL;
	return g_steal_pointer(&archive);
}

size_t archive_sample_file_count(const Archive *archive)
{
	return archive->sample_files->len;
}

Reader *archive_open_sample_file(const Archive *archive, size_t index, GError **error)
{
	const Member *member = archive->sample_files->pdata[index];
	g_autofree char *name = g_strdup_printf("%s(%s)", archive->path, member->key);
	return reader_open_range(archive->fd, member->offset, member->stored_size, name, error);
}

static bool unpack(const Archive *archive, const Member *member, void *content)
{
	bool packed = member->size > member->stored_size;
	g_autofree uint8_t *buffer = packed ? g_try_malloc(member->stored_size) : NULL;
	uint8_t *stored = packed ? buffer : content;
	if (!stored || read_at(archive, member->offset, stored, member->stored_size).failed ||
	    XXH3_64bits(stored, member->stored_size) != member->checksum)
		return false;
	return !packed ||
	       ZSTD_decompress(content, member->size, stored, member->stored_size) == member->size;
}

int archive_extract(const Archive *archive, MemberKind kind, const char *key, GError **error)
{
	g_autofree char *wanted = lookup_key(kind, key);
	const Member *member = g_hash_table_lookup(archive->others, wanted);
	if (!member || !member->size)
		return -1;
	int fd = memfd_create("archive member", MFD_CLOEXEC);
	void *content = MAP_FAILED;
	if (fd >= 0 && ftruncate(fd, member->size) == 0)
		content = mmap(NULL, member->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	bool unpacked = false;
	if (content == MAP_FAILED) {
		store_fail(error, "unpack", archive->path);
	} else {
		unpacked = unpack(archive, member, content) ||
			   damaged(archive, "has a damaged member", error);
		munmap(content, member->size);
	}
	if (!unpacked && fd >= 0)
		close(fd);
	return unpacked ? fd : -1;
}
