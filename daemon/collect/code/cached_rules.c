#include "daemon/collect/code/cached_rules.h"

#include "daemon/collect/clock.h"
#include "daemon/unwind/page_check.h"
#include "libsample/image/identity.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

/* Older headers lack them. */
#define ZFS_MAGIC 0x2fc12fc1
#define UNIQUE_MOUNT_ID 0x4000U /* STATX_MNT_ID_UNIQUE, of Linux 6.8 */

enum {
	SMALLEST_BINARY = 512 << 10
};

/* The file systems whose ctimes the kernel itself keeps. FUSE and servers may report anything. */
static const struct {
	uint32_t magic;
	bool is_on_disk; /* its device and id then tell it from others, in any mount */
} file_systems[] = {
	{ EXT4_SUPER_MAGIC, true },  { XFS_SUPER_MAGIC, true },
	{ BTRFS_SUPER_MAGIC, true }, { F2FS_SUPER_MAGIC, true },
	{ ZFS_MAGIC, true },	     { OVERLAYFS_SUPER_MAGIC, false },
	{ SQUASHFS_MAGIC, false },   { EROFS_SUPER_MAGIC_V1, false },
	{ TMPFS_MAGIC, false },
};

/* Names the mount by a number that is unique until the next boot. NULL if the kernel has none. */
static char *name_mount(int fd)
{
	struct statx status;
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, UNIQUE_MOUNT_ID, &status) != 0 ||
	    !(status.stx_mask & UNIQUE_MOUNT_ID))
		return NULL;
	return g_strdup_printf("mount %" PRIu64, (uint64_t)status.stx_mnt_id);
}

/*
 * A name that no other file system has, or NULL. A loop device is named by its mount: such devices
 * are renumbered as disk images come and go, and whoever makes an image chooses its id.
 */
static char *name_file_system(int fd, dev_t device)
{
	struct statfs system;
	if (fstatfs(fd, &system) != 0)
		return NULL;
	uint64_t id;
	memcpy(&id, &system.f_fsid, sizeof id);
	for (size_t i = 0; i < G_N_ELEMENTS(file_systems); i++)
		if (file_systems[i].magic == (uint32_t)system.f_type)
			return file_systems[i].is_on_disk && major(device) != LOOP_MAJOR
				       ? g_strdup_printf("disk %" PRIx64, id)
				       : name_mount(fd);
	return NULL;
}

/* File times move in steps, so a second write soon after the first may leave the stamp as it is. */
static bool has_settled(const FileStamp *stamp)
{
	uint64_t longest_step = stamp->changed % SECOND ? SECOND / 50 : 2 * SECOND;
	return stamp->changed + longest_step < (uint64_t)g_get_real_time() * 1000;
}

CacheFile *cached_rules_find(const char *directory, const char *procfs, const ElfFile *elf,
			     const FileStamp *stamp, GBytes *debug_frames)
{
	const ImageInfo *info = elf_file_info(elf);
	if (info->size < SMALLEST_BINARY || !stamp->inode || !has_settled(stamp))
		return NULL;
	g_autofree char *system = name_file_system(elf_file_fd(elf), stamp->device);
	if (!system)
		return NULL;
	g_autofree char *build = identity_to_hex(&info->identity);
	g_autofree char *frames =
		debug_frames ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, debug_frames) : NULL;
	g_autoptr(GString) key = g_string_new(NULL);
	g_string_printf(key, "rules %s %s %s", system, build, frames ?: "none");
	const uint64_t numbers[] = { stamp->device,	   stamp->inode,   stamp->size,
				     stamp->modified,	   stamp->changed, stamp->born,
				     info->embedded_offset };
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		g_string_append_printf(key, " %" PRIu64, numbers[i]);
	return cache_file_new(directory, procfs, key->str);
}

RulePage *cached_rules_read(CacheFile *cache, uint64_t number)
{
	GBytes *bytes = cache_file_read(cache, number);
	size_t size = 0;
	g_autofree RulePage *page = bytes ? g_bytes_unref_to_data(bytes, &size) : NULL;
	return rule_page_is_sound(page, size) ? g_steal_pointer(&page) : NULL;
}
