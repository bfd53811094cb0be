#include "libsample/image/cache_file.h"

#include "libsample/image/byte_source.h"
#include "libsample/image/private_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

enum {
	LARGEST_FILE = CACHE_FILES_SIZE / 4,
	/*
	 * The directory is trimmed each time that a file grows by this much. A file counts as at
	 * least this large, which bounds the number of files.
	 */
	GROWTH_STEP = 512 << 10,
	BYTES_PER_PIECE = 64, /* the heap that one takes in `pieces` and `by_number` */
};

/* A file is a run of these, each followed by its bytes. It is only ever appended to. */
typedef struct {
	uint64_t number;
	uint64_t size;
	uint64_t bytes_hash;
	uint64_t head_hash; /* of the above, and seeded by the key */
} PieceHead;

typedef struct {
	PieceHead head;
	uint64_t offset; /* of its bytes */
} Piece;

struct CacheFile {
	char *directory, *path;
	uint64_t seed;
	int fd; /* -1 while it is closed */
	ino_t inode;
	uint64_t size;
	uint64_t indexed; /* how much of the file `pieces` covers */
	GArray *pieces;
	GHashTable *by_number; /* to an index into `pieces`, plus one */
};

static char *whole_key(const char *procfs, const char *key)
{
	g_autofree char *path = g_build_filename(procfs, "sys/kernel/random/boot_id", NULL);
	g_autofree char *boot = NULL;
	struct stat own;
	if (!g_file_get_contents(path, &boot, NULL, NULL) || stat("/proc/self/exe", &own) != 0)
		return NULL;
	return g_strdup_printf("%s %" PRIu64 " %" PRId64 " %" PRId64 ".%ld %s%s", PACKAGE_VERSION,
			       (uint64_t)own.st_ino, (int64_t)own.st_size,
			       (int64_t)own.st_ctim.tv_sec, own.st_ctim.tv_nsec, boot, key);
}

CacheFile *cache_file_new(const char *directory, const char *procfs, const char *key)
{
	g_autofree char *whole = whole_key(procfs, key);
	if (!whole || !private_cache_prepare(directory))
		return NULL;
	/* Other users choose parts of a key, so the hash must be one that they cannot match. */
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
	CacheFile *file = g_new(CacheFile, 1);
	*file = (CacheFile){ .directory = g_strdup(directory),
			     .path = g_build_filename(directory, name, NULL),
			     .seed = XXH3_64bits(name, strlen(name)),
			     .fd = -1,
			     .pieces = g_array_new(false, false, sizeof(Piece)),
			     .by_number = g_hash_table_new(NULL, NULL) };
	return file;
}

void cache_file_close(CacheFile *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

void cache_file_free(CacheFile *file)
{
	if (!file)
		return;
	cache_file_close(file);
	g_hash_table_unref(file->by_number);
	g_array_unref(file->pieces);
	g_free(file->path);
	g_free(file->directory);
	g_free(file);
}

size_t cache_file_memory(const CacheFile *file)
{
	return sizeof *file + (size_t)file->pieces->len * BYTES_PER_PIECE;
}

static void forget_pieces(CacheFile *file)
{
	g_array_set_size(file->pieces, 0);
	g_hash_table_remove_all(file->by_number);
	file->indexed = 0;
}

/* Nothing can be appended after damage, so the next use starts a new file. */
static void discard(CacheFile *file)
{
	unlink(file->path);
	cache_file_close(file);
	forget_pieces(file);
}

static uint64_t hash_head(const CacheFile *file, const PieceHead *head)
{
	return XXH3_64bits_withSeed(head, offsetof(PieceHead, head_hash), file->seed);
}

static const Piece *find_piece(const CacheFile *file, uint64_t number)
{
	size_t place =
		GPOINTER_TO_SIZE(g_hash_table_lookup(file->by_number, GSIZE_TO_POINTER(number)));
	return place ? &g_array_index(file->pieces, Piece, place - 1) : NULL;
}

/*
 * False if the file is damaged. An unfinished piece at its end is no damage, as another process may
 * still be writing it.
 */
static bool index_new_pieces(CacheFile *file)
{
	ByteSource source = { .fd = file->fd, .size = MIN(file->size, LARGEST_FILE) };
	Piece piece;
	while (byte_source_read(&source, file->indexed, &piece.head, sizeof piece.head) ==
	       sizeof piece.head) {
		piece.offset = file->indexed + sizeof piece.head;
		if (piece.head.head_hash != hash_head(file, &piece.head))
			return false;
		if (piece.head.size > source.size - piece.offset)
			break;
		file->indexed = piece.offset + piece.head.size;
		if (find_piece(file, piece.head.number))
			continue;
		g_array_append_val(file->pieces, piece);
		g_hash_table_insert(file->by_number, GSIZE_TO_POINTER(piece.head.number),
				    GSIZE_TO_POINTER(file->pieces->len));
	}
	return true;
}

static bool is_private(const struct stat *status)
{
	return S_ISREG(status->st_mode) && status->st_uid == geteuid() && status->st_nlink == 1 &&
	       !(status->st_mode & (S_IRWXG | S_IRWXO));
}

/*
 * Brings the index up to date with the open file. If the file is damaged or not private, this
 * removes it and returns false.
 */
static bool catch_up(CacheFile *file)
{
	struct stat status;
	if (fstat(file->fd, &status) != 0 || !is_private(&status)) {
		discard(file);
		return false;
	}
	if (status.st_ino != file->inode || (uint64_t)status.st_size < file->indexed) {
		forget_pieces(file);
		futimens(file->fd, NULL); /* marks it as used, since trimming goes by mtime */
	}
	file->inode = status.st_ino;
	file->size = status.st_size;
	if (!index_new_pieces(file))
		discard(file);
	return file->fd >= 0;
}

/* `flags` may be O_CREAT. */
static bool open_file(CacheFile *file, int flags)
{
	if (file->fd >= 0)
		return true;
	file->fd = open(file->path,
			O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags,
			0600);
	return file->fd >= 0 && catch_up(file);
}

GBytes *cache_file_read(CacheFile *file, uint64_t number)
{
	const Piece *piece = open_file(file, 0) ? find_piece(file, number) : NULL;
	if (!piece)
		return NULL;
	ByteSource source = { .fd = file->fd, .size = file->size };
	g_autofree void *bytes = byte_source_copy(&source, piece->offset, piece->head.size);
	if (bytes && XXH3_64bits(bytes, piece->head.size) == piece->head.bytes_hash)
		return g_bytes_new_take(g_steal_pointer(&bytes), piece->head.size);
	discard(file);
	return NULL;
}

GArray *cache_file_list(CacheFile *file, size_t size)
{
	GArray *numbers = g_array_new(false, false, sizeof(uint64_t));
	for (guint i = 0; open_file(file, 0) && i < file->pieces->len; i++) {
		const Piece *piece = &g_array_index(file->pieces, Piece, i);
		if (piece->head.size > size)
			break;
		size -= piece->head.size;
		g_array_append_val(numbers, piece->head.number);
	}
	return numbers;
}

/* A cache is optional, so it must not take the last free space of a disk. */
static bool disk_has_room(const char *directory)
{
	struct statvfs disk;
	return statvfs(directory, &disk) == 0 &&
	       (uint64_t)disk.f_bavail * disk.f_frsize >= CACHE_FILES_SIZE;
}

static uint64_t steps_in(uint64_t size)
{
	return (size + GROWTH_STEP - 1) / GROWTH_STEP;
}

void cache_file_add(CacheFile *file, uint64_t number, const void *bytes, size_t size)
{
	PieceHead head = { number, size, .bytes_hash = XXH3_64bits(bytes, size) };
	head.head_hash = hash_head(file, &head);
	if (!disk_has_room(file->directory) || !open_file(file, O_CREAT) ||
	    find_piece(file, number) || file->size + sizeof head + size > LARGEST_FILE)
		return;
	/* One call, so that what others append does not come in between. */
	struct iovec parts[] = { { &head, sizeof head }, { (void *)bytes, size } };
	uint64_t before = file->size;
	if (writev(file->fd, parts, G_N_ELEMENTS(parts)) != (ssize_t)(sizeof head + size))
		discard(file);
	else if (catch_up(file) && steps_in(file->size) > steps_in(before))
		private_cache_trim(file->directory, CACHE_FILES_SIZE, GROWTH_STEP);
}
