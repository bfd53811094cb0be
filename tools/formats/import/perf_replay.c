#include "tools/formats/import/perf_replay.h"

#include "libsample/image/regular_file.h"
#include "tools/debuginfo/places.h"
#include "tools/formats/import/find_binary.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static ElfFile *open_vdso(const PerfReplay *perf, const Identity *identity)
{
	g_autoptr(ElfFile) own = elf_file_own_vdso(NULL);
	if (identity->kind == IDENTITY_NONE)
		return perf_kernel_is_running(perf->kernel) ? g_steal_pointer(&own) : NULL;
	if (own && is_recorded_build(identity, &elf_file_info(own)->identity))
		return g_steal_pointer(&own);
	g_autofree char *path = perf_cache_path(identity, "vdso");
	g_autoptr(GMappedFile) copy = g_mapped_file_new(path, false, NULL);
	g_autoptr(GBytes) bytes = copy ? g_mapped_file_get_bytes(copy) : NULL;
	return bytes ? elf_file_from_bytes(bytes, IMAGE_VDSO, "[vdso]", NULL) : NULL;
}

static ElfFile *open_binary(void *context, const char *path, uint64_t inode, uint64_t offset,
			    Identity *identity)
{
	PerfReplay *perf = context;
	const Identity *listed = g_hash_table_lookup(perf->header->build_ids, path);
	if (listed && identity->kind == IDENTITY_NONE)
		*identity = *listed;
	if (g_str_equal(path, "[vdso]"))
		return open_vdso(perf, identity);
	RecordedBinary binary = { path, offset, *identity, 0, inode, perf->written };
	ElfFile *file = find_binary(perf->import->options, &binary);
	if (!file && g_path_is_absolute(path) && !g_str_has_prefix(path, "/memfd:"))
		g_hash_table_add(perf->missing, g_strdup(path));
	return file;
}

static Frame kernel_frame(void *context, uint64_t address)
{
	return perf_kernel_frame(((PerfReplay *)context)->kernel, address);
}

static int open_perf_map(void *context, uint32_t pid)
{
	const PerfReplay *perf = context;
	g_autofree char *path = g_strdup_printf("/tmp/perf-%u.map", pid);
	g_autoptr(GPtrArray) places =
		places_of_binary(&perf->import->options->debug, &(ImageInfo){ .path = path });
	for (size_t i = 0; i < places->len; i++) {
		int fd = regular_file_open(AT_FDCWD, places->pdata[i], O_NOFOLLOW, NULL);
		struct stat status;
		if (fd < 0)
			continue;
		/* Anyone can write to /tmp, and after a restart the pid is another process's. */
		if (!g_str_equal(places->pdata[i], path) ||
		    (perf_kernel_is_running(perf->kernel) && fstat(fd, &status) == 0 &&
		     (status.st_uid == 0 || status.st_uid == geteuid())))
			return fd;
		close(fd);
	}
	return -1;
}

PerfReplay *perf_replay_new(Import *import, const PerfHeader *header, int64_t written)
{
	PerfReplay *perf = g_new(PerfReplay, 1);
	*perf = (PerfReplay){
		.replay = { open_binary, kernel_frame, open_perf_map, perf },
		.kernel = perf_kernel_new(import, header, written),
		.import = import,
		.header = header,
		.written = written,
		.missing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	return perf;
}

void perf_replay_free(PerfReplay *perf)
{
	perf_kernel_free(perf->kernel);
	g_hash_table_unref(perf->missing);
	g_free(perf);
}

void perf_replay_add_notes(const PerfReplay *perf)
{
	perf_kernel_add_notes(perf->kernel);
	const PerfEvent *first = perf->header->events->pdata[0];
	bool has_build_ids = first->attr.build_id || g_hash_table_size(perf->header->build_ids);
	note_missing_binaries(perf->import, perf->missing, has_build_ids ? "build-id" : "inode");
}
