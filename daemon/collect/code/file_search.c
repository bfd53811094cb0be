#include "daemon/collect/code/file_search.h"

#include "daemon/collect/clock.h"

#include <unistd.h>

enum {
	LARGEST_PAGE = 64 << 10
};

bool file_may_be_newer(const NameTrust *trust, const FileStamp *stamp, uint64_t made_after)
{
	return trust->copies_on_write &&
	       clock_monotonic_of(CLOCK_REALTIME, stamp->changed) > made_after;
}

static bool is_in_pages(uint64_t offset, uint64_t start, uint64_t size)
{
	return offset >= start - start % LARGEST_PAGE && offset < start + size;
}

bool build_holds_offset(const ImageInfo *build, uint64_t offset)
{
	for (size_t i = 0; i < build->segment_count && offset >= build->embedded_offset; i++)
		if (is_in_pages(offset, build->embedded_offset + build->segments[i].offset,
				build->segments[i].size))
			return true;
	return false;
}

/*
 * Whether the anonymous range holds the ELF's code, with its addresses moved by `bias`. All of the
 * code that falls in the range must be as in the file.
 */
static bool is_copy_at(const FileSearch *search, const ElfFile *elf, uint64_t bias, uint64_t *base)
{
	const ImageInfo *info = elf_file_info(elf);
	bool any = false;
	for (size_t i = 0; i < info->segment_count; i++) {
		const Segment *code = &info->segments[i];
		uint64_t start = MAX(search->copy_start, bias + code->address);
		uint64_t end = MIN(search->copy_end, bias + code->address + code->size);
		uint64_t own_base = bias + code->address - code->offset;
		if (start >= end)
			continue;
		if ((any && own_base != *base) ||
		    !file_is_in_memory(elf_file_fd(elf), start - own_base, end - start,
				       search->procfs, search->use.tid, start))
			return false;
		*base = own_base;
		any = true;
	}
	return any;
}

/* Segments may share a page of the file, so the mapping may be of any that has its offset. */
static bool find_copy(const FileSearch *search, const ElfFile *elf, uint64_t *base)
{
	const FileUse *use = &search->use;
	size_t count;
	const Elf64_Phdr *segment = elf_file_program_headers(elf, &count);
	for (; count--; segment++)
		if (segment->p_type == PT_LOAD &&
		    is_in_pages(use->offset, segment->p_offset, segment->p_filesz) &&
		    is_copy_at(search, elf,
			       use->start - use->offset + segment->p_offset - segment->p_vaddr,
			       base))
			return true;
	return false;
}

static bool is_in_memory(const FileSearch *search, const OpenedFile *opened)
{
	const FileUse *use = &search->use;
	uint64_t rest = opened->stamp.size - MIN(opened->stamp.size, use->offset);
	return file_is_in_memory(opened->fd, use->offset, MIN(use->end - use->start, rest),
				 search->procfs, use->tid, use->start);
}

static bool is_known(const FileSearch *search, const OpenedFile *opened)
{
	return search->known_stamp && file_stamp_equal(&opened->stamp, search->known_stamp) &&
	       build_holds_offset(search->known_build, search->use.offset) &&
	       file_holds_build(opened->fd, search->known_build, true);
}

/* Owns the descriptor from now on. */
static void read_copied(const FileSearch *search, const OpenedFile *opened, FoundFile *found)
{
	found->elf = elf_file_from_fd(opened->fd, 0, search->name.path, NULL);
	if (!found->elf || !find_copy(search, found->elf, &found->copy_base)) {
		g_clear_pointer(&found->elf, elf_file_unref);
		found->failure = UNNAMED_UNVERIFIED;
	}
}

/* Owns the descriptor from now on. */
static void read_mapped(const FileSearch *search, const OpenedFile *opened, FoundFile *found)
{
	if (file_may_be_newer(&found->trust, &opened->stamp, search->made_after) &&
	    !is_in_memory(search, opened)) {
		close(opened->fd);
		found->failure = UNNAMED_UNVERIFIED;
		return;
	}
	found->is_unproven = !found->trust.is_unique && opened->route != ROUTE_MAPPING &&
			     !is_in_memory(search, opened);
	if (is_known(search, opened)) {
		found->fd = opened->fd;
		return;
	}
	found->elf = elf_file_from_mapping(opened->fd, search->use.offset, search->name.path, NULL);
	if (!found->elf)
		found->failure = UNNAMED_NOT_ELF;
}

FoundFile file_search_run(FileSearch *search)
{
	FileName *name = &search->name;
	FoundFile found = { .fd = -1, .trust.is_unique = true };
	if (search->replay || name->path[0] != '/') {
		if (search->replay)
			found.elf = search->replay->open_binary(search->replay->context, name->path,
								name->inode, search->use.offset,
								&name->identity);
		else if (strcmp(name->path, "[vdso]") == 0)
			found.elf = elf_file_own_vdso(NULL);
		found.failure = found.elf ? UNNAMED_UNKNOWN : UNNAMED_NOT_FOUND;
		return found;
	}
	OpenedFile opened =
		file_opener_open(search->procfs, name, &search->use, search->known_stamp);
	if (opened.fd < 0)
		return (FoundFile){ .fd = -1, .failure = opened.failure };
	found.has_stamp = true;
	found.stamp = opened.stamp;
	found.route = opened.route;
	found.trust = file_name_trust(opened.fd, &opened.stamp, name);
	if (search->copy_end)
		read_copied(search, &opened, &found);
	else
		read_mapped(search, &opened, &found);
	return found;
}
