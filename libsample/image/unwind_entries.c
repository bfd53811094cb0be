#include "libsample/image/unwind_entries.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
	MAX_SECTION_SIZE = 256 << 20,
	MAX_INFLATED_SIZE = 64 << 20,
	MAX_ENTRIES = 4 << 20,
};

/* This has the size of a row of .eh_frame_hdr, so that that table can be converted in place. */
typedef struct {
	uint32_t start; /* from the lowest address of code */
	uint32_t position;
} Key;

typedef struct {
	FrameSection section;
	Key *keys; /* in order of address */
	size_t count;
} Index;

struct UnwindEntries {
	uint64_t base;
	Index eh_frame, debug_frame;
};

/*
 * Whether a Key can hold the address. This also leaves out the entries of functions that the linker
 * dropped, which start at zero.
 */
static bool is_in_reach(const UnwindEntries *entries, uint64_t address)
{
	return address && address >= entries->base && address - entries->base <= UINT32_MAX;
}

static int compare_keys(const void *left, const void *right)
{
	const Key *a = left, *b = right;
	return (a->start > b->start) - (a->start < b->start);
}

static void scan(const UnwindEntries *entries, Index *index)
{
	g_autoptr(FrameReader) reader = frame_reader_new(&index->section);
	GArray *keys = g_array_new(false, false, sizeof(Key));
	for (uint64_t next = 0; next < MAX_SECTION_SIZE && keys->len < MAX_ENTRIES;) {
		Key key = { .position = next };
		UnwindEntry entry;
		FrameRecord record = frame_reader_next(reader, &next, &entry);
		if (record == FRAME_RECORD_NONE)
			break;
		if (record == FRAME_RECORD_ENTRY && is_in_reach(entries, entry.start)) {
			key.start = entry.start - entries->base;
			g_array_append_val(keys, key);
		}
	}
	g_array_sort(keys, compare_keys);
	index->count = keys->len;
	index->keys = (Key *)g_array_free(keys, false);
}

static bool read_search_table(const UnwindEntries *entries, Index *index, const Elf64_Phdr *header,
			      uint64_t skip, uint64_t count)
{
	if (!count || count > MAX_ENTRIES || skip + count * sizeof(Key) > header->p_filesz)
		return false;
	g_autofree Key *keys = g_new(Key, count);
	if (!elf_file_read(index->section.file, header->p_offset + skip, keys, count * sizeof(Key)))
		return false;
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t start = header->p_vaddr + (int32_t)le32toh(keys[i].start);
		uint64_t record = header->p_vaddr + (int32_t)le32toh(keys[i].position);
		if (!is_in_reach(entries, start))
			continue;
		keys[kept] = (Key){ start - entries->base, record - index->section.address };
		if (kept && keys[kept].start < keys[kept - 1].start)
			return false;
		kept++;
	}
	index->keys = g_steal_pointer(&keys);
	index->count = kept;
	return kept > 0;
}

/*
 * Uses .eh_frame_hdr, which is found without section headers. It tells where .eh_frame starts,
 * though not where it ends.
 */
static bool index_from_header(const UnwindEntries *entries, Index *index, const ElfFile *file)
{
	const Elf64_Phdr *header = elf_file_program_header(file, PT_GNU_EH_FRAME);
	if (!header)
		return false;
	uint8_t bytes[32];
	Cursor cursor =
		cursor_over(bytes, elf_file_read_some(file, header->p_offset, bytes, sizeof bytes));
	uint8_t version = cursor_u8(&cursor);
	uint8_t pointer_encoding = cursor_u8(&cursor);
	uint8_t count_encoding = cursor_u8(&cursor);
	uint8_t table_encoding = cursor_u8(&cursor);
	bool is_64_bit = elf_file_is_64_bit(file);
	FrameSection section = { .file = file, .size = MAX_SECTION_SIZE };
	section.address =
		frame_address_decode(&cursor, pointer_encoding, header->p_vaddr + 4, is_64_bit);
	if (cursor.failed || version != 1 ||
	    !elf_file_offset_of(file, section.address, &section.offset))
		return false;

	index->section = section;
	uint64_t count = frame_address_decode(&cursor, count_encoding, 0, is_64_bit);
	return !cursor.failed && table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
	       read_search_table(entries, index, header, cursor.at - bytes, count);
}

static void index_from_section(const UnwindEntries *entries, Index *index, const ElfFile *file,
			       bool is_debug_frame)
{
	const ElfSection *found =
		elf_file_section(file, is_debug_frame ? ".debug_frame" : ".eh_frame");
	if (found) {
		index->section = (FrameSection){ .file = file,
						 .address = found->address,
						 .offset = found->offset,
						 .size = found->size,
						 .is_debug_frame = is_debug_frame };
		if (found->flags & SHF_COMPRESSED) {
			GBytes *whole = frame_section_read_whole(file, found, MAX_INFLATED_SIZE);
			index->section.whole = whole;
			index->section.size = whole ? g_bytes_get_size(whole) : 0;
		}
	}
	g_clear_pointer(&index->keys, g_free);
	if (index->section.file)
		scan(entries, index);
}

UnwindEntries *unwind_entries_new(const ElfFile *file)
{
	UnwindEntries *entries = g_new0(UnwindEntries, 1);
	const ImageInfo *info = elf_file_info(file);
	entries->base = UINT64_MAX;
	for (size_t i = 0; i < info->segment_count; i++)
		entries->base = MIN(entries->base, info->segments[i].address);
	if (!index_from_header(entries, &entries->eh_frame, file))
		index_from_section(entries, &entries->eh_frame, file, false);
	index_from_section(entries, &entries->debug_frame, file, true);
	return entries;
}

static void index_clear(Index *index)
{
	g_free(index->keys);
	g_clear_pointer(&index->section.whole, g_bytes_unref);
}

void unwind_entries_use_debug_frames(UnwindEntries *entries, const ElfFile *file, GBytes *frames)
{
	index_clear(&entries->debug_frame);
	entries->debug_frame.section = (FrameSection){ .file = file,
						       .size = g_bytes_get_size(frames),
						       .whole = g_bytes_ref(frames),
						       .is_debug_frame = true };
	scan(entries, &entries->debug_frame);
}

void unwind_entries_free(UnwindEntries *entries)
{
	if (!entries)
		return;
	index_clear(&entries->eh_frame);
	index_clear(&entries->debug_frame);
	g_free(entries);
}

static size_t index_size(const Index *index)
{
	return index->count * sizeof(Key) + (index->section.whole ? index->section.size : 0);
}

size_t unwind_entries_size(const UnwindEntries *entries)
{
	return sizeof *entries + index_size(&entries->eh_frame) + index_size(&entries->debug_frame);
}

/* The last key at or below `address`, or else the first. */
static size_t first_candidate(const Index *index, uint64_t base, uint64_t address)
{
	size_t low = 0, high = index->count;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		if (base + index->keys[middle].start <= address)
			low = middle;
		else
			high = middle;
	}
	/* Empty functions share their address with the next one. */
	while (low > 0 && index->keys[low - 1].start == index->keys[low].start)
		low--;
	return low;
}

static bool visit_index(const Index *index, FrameReader *reader, uint64_t base, uint64_t start,
			uint64_t end, UnwindEntryVisitor *visit, void *context)
{
	if (!index->count)
		return true;
	uint64_t covered = start;
	for (size_t i = first_candidate(index, base, start); i < index->count; i++) {
		uint64_t address = base + index->keys[i].start, position = index->keys[i].position;
		if (address >= end)
			break;
		UnwindEntry entry;
		FrameRecord record = frame_reader_next(reader, &position, &entry);
		if (record == FRAME_RECORD_NONE)
			return false;
		if (record == FRAME_RECORD_ENTRY && entry.start == address && entry.end > covered) {
			visit(context, &entry);
			covered = entry.end;
		}
	}
	return true;
}

struct UnwindFinder {
	const UnwindEntries *entries;
	FrameReader *debug_frame, *eh_frame; /* NULL for an empty index */
};

UnwindFinder *unwind_finder_new(const UnwindEntries *entries)
{
	const Index *debug_frame = &entries->debug_frame, *eh_frame = &entries->eh_frame;
	UnwindFinder *finder = g_new(UnwindFinder, 1);
	*finder =
		(UnwindFinder){ entries,
				debug_frame->count ? frame_reader_new(&debug_frame->section) : NULL,
				eh_frame->count ? frame_reader_new(&eh_frame->section) : NULL };
	return finder;
}

void unwind_finder_free(UnwindFinder *finder)
{
	g_clear_pointer(&finder->debug_frame, frame_reader_free);
	g_clear_pointer(&finder->eh_frame, frame_reader_free);
	g_free(finder);
}

static bool visit_both(const UnwindFinder *finder, uint64_t start, uint64_t end,
		       UnwindEntryVisitor *visit, void *context)
{
	const UnwindEntries *entries = finder->entries;
	return visit_index(&entries->debug_frame, finder->debug_frame, entries->base, start, end,
			   visit, context) &&
	       visit_index(&entries->eh_frame, finder->eh_frame, entries->base, start, end, visit,
			   context);
}

bool unwind_entries_visit(const UnwindEntries *entries, uint64_t start, uint64_t end,
			  UnwindEntryVisitor *visit, void *context)
{
	UnwindFinder *finder = unwind_finder_new(entries);
	bool whole = visit_both(finder, start, end, visit, context);
	unwind_finder_free(finder);
	return whole;
}

static void keep_entry(void *context, const UnwindEntry *entry)
{
	*(UnwindEntry *)context = *entry;
}

bool unwind_finder_find(UnwindFinder *finder, uint64_t address, uint64_t *start, uint64_t *end)
{
	UnwindEntry found = { 0 };
	visit_both(finder, address, address + 1, keep_entry, &found);
	*start = found.start;
	*end = found.end;
	return found.start < found.end;
}
