#include "daemon/collect/code/file_match.h"

#include "daemon/collect/proc_files.h"
#include "libevents/ring.h"
#include "libsample/image/elf_file.h"
#include "libsample/image/identity.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
	COMPARED_PIECES = 32,
	PIECE_SIZE = 4096,
	PROBE_RING_BYTES = 8192,
};
/* Older headers lack them. */
#define FUSE_MAGIC 0x65735546
#define BCACHEFS_MAGIC 0xca451a4e

static uint32_t file_system_of(int fd)
{
	struct statfs system;
	return fstatfs(fd, &system) == 0 ? (uint32_t)system.f_type : 0;
}

static bool same_inode(const FileName *a, const FileName *b)
{
	return a->device == b->device && a->inode == b->inode;
}

static bool is_listed_as(uintptr_t address, const FileName *name)
{
	g_autofree char *maps = proc_file_read("/proc", getpid(), "maps");
	MapRecord map;
	for (char *rest = maps; proc_maps_next(&rest, &map);)
		if (map.start <= address && address < map.end)
			return same_inode(&map.file, name);
	return false;
}

/* Nothing is read through the mapping. */
static void *map_page(int fd)
{
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
}

/* On btrfs and overlayfs, stat() gives another device than /proc shows. */
static bool has_name_in_proc(int fd, const FileName *name)
{
	void *page = map_page(fd);
	if (page == MAP_FAILED)
		return false;
	bool found = is_listed_as((uintptr_t)page, name);
	munmap(page, 1);
	return found;
}

/*
 * From Linux 6.8 until a fix in 6.12, records name the file beneath an overlay while /proc names
 * the overlay's own. So this maps the file, and reads the record that the kernel makes of that.
 */
static bool has_name_in_records(int fd, const FileName *name)
{
	struct perf_event_attr attr = { .size = sizeof attr,
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1,
					.mmap = 1,
					.mmap2 = 1,
					.mmap_data = 1 };
	TallyCounter *counter = tally_counter_open(
		&attr, &(TallyCounterOptions){ sizeof(TallyCounterOptions), .thread = gettid() },
		NULL);
	TallyRing *ring = counter ? tally_ring_open(counter, PROBE_RING_BYTES, NULL) : NULL;
	void *page = ring ? map_page(fd) : MAP_FAILED;
	bool found = false;
	if (page != MAP_FAILED) {
		SideRecord side;
		for (const struct perf_event_header *record; (record = tally_ring_peek(ring));
		     tally_ring_consume(ring))
			if (record->type == PERF_RECORD_MMAP2 &&
			    side_record_decode(&attr, record, &side) &&
			    side.map.start == (uintptr_t)page)
				found = same_inode(&side.map.file, name) &&
					side.map.file.generation == name->generation;
		munmap(page, 1);
	}
	tally_ring_close(ring);
	tally_counter_close(counter);
	return found;
}

static bool has_generation(int fd, uint64_t generation)
{
	uint64_t own = 0; /* the kernel writes an int here, though the request says long */
	return !generation || ioctl(fd, FS_IOC_GETVERSION, &own) != 0 ||
	       (uint32_t)own == generation;
}

bool file_has_name(int fd, const FileStamp *stamp, const FileName *name)
{
	if (stamp->device == name->device && stamp->inode == name->inode)
		return true;
	uint32_t system = file_system_of(fd);
	if (has_name_in_proc(fd, name))
		return system != BTRFS_SUPER_MAGIC || has_generation(fd, name->generation);
	return system == OVERLAYFS_SUPER_MAGIC && has_name_in_records(fd, name);
}

NameTrust file_name_trust(int fd, const FileStamp *stamp, const FileName *name)
{
	uint32_t system = file_system_of(fd);
	return (NameTrust){
		.is_unique = stamp->device == name->device && stamp->inode == name->inode &&
			     system != 0 && system != BTRFS_SUPER_MAGIC &&
			     system != BCACHEFS_MAGIC && system != FUSE_MAGIC,
		.copies_on_write = system == OVERLAYFS_SUPER_MAGIC,
	};
}

bool file_holds_build(int fd, const ImageInfo *build, bool untouched)
{
	if (untouched && build->identity.kind == IDENTITY_CONTENT_HASH)
		return true;
	g_autoptr(ElfFile) file = elf_file_from_fd(fcntl(fd, F_DUPFD_CLOEXEC, 0),
						   build->embedded_offset, build->path, NULL);
	return file && identity_equal(&elf_file_info(file)->identity, &build->identity);
}

bool file_is_in_memory(int fd, uint64_t offset, uint64_t size, const char *procfs, uint32_t tid,
		       uint64_t address)
{
	g_autofree char *path = g_strdup_printf("%s/%" PRIu32 "/mem", procfs, tid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	if (memory < 0)
		return false;
	uint64_t stride = MAX(PIECE_SIZE, size / COMPARED_PIECES / PIECE_SIZE * PIECE_SIZE);
	bool same = size > 0;
	for (uint64_t at = 0; same && at < size; at += stride) {
		char in_file[PIECE_SIZE], in_memory[PIECE_SIZE];
		ssize_t length =
			pread(fd, in_file, MIN(PIECE_SIZE, size - at), (off_t)(offset + at));
		same = length > 0 &&
		       pread(memory, in_memory, length, (off_t)(address + at)) == length &&
		       memcmp(in_file, in_memory, length) == 0;
	}
	close(memory);
	return same;
}
