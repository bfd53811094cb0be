#include "tools/debuginfo/dwarf_file.h"

#include "libsample/image/range_index.h"
#include "tools/debuginfo/dwarf_unit.h"

#include <gelf.h>

typedef struct {
	void *copy; /* of an ELF that is not a file of its own */
	Elf *elf;
	Dwarf *dwarf;
} Handle;

typedef struct {
	Dwarf_CU *id;
	uint64_t discarded_end;
	DwarfUnit *unit;
} UnitSlot;

struct DwarfFile {
	Handle main, shared;
	GStringChunk *strings;
	GArray *units;
	RangeIndex ranges; /* the value is a unit's number */
};

/*
 * libdw inflates every section it knows as it opens a file, so those that say nothing of code are
 * hidden from it. So is the link to a dwz file, which it would follow without checking the build.
 */
static void hide_unused_sections(Elf *elf, const ElfFile *file)
{
	static const char *const unused[] = {
		".debug_loc",	   ".debug_loclists",	".debug_macro",
		".debug_macinfo",  ".debug_frame",	".debug_aranges",
		".debug_pubnames", ".gnu_debugaltlink", NULL
	};
	size_t count;
	const ElfSection *sections = elf_file_sections(file, &count);
	for (size_t i = 0; i < count; i++) {
		GElf_Shdr header;
		Elf_Scn *section = elf_getscn(elf, i);
		if (g_strv_contains(unused, sections[i].name) && gelf_getshdr(section, &header)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
}

static bool is_zstd(const ElfFile *file)
{
	enum {
		COMPRESS_ZSTD = 2
	};
	const ElfSection *section = elf_file_section(file, ".debug_info");
	uint32_t type;
	return section && (section->flags & SHF_COMPRESSED) &&
	       elf_file_read(file, section->offset, &type, sizeof type) &&
	       GUINT32_FROM_LE(type) == COMPRESS_ZSTD;
}

static bool handle_open(Handle *handle, const ElfFile *file)
{
	const ImageInfo *info = elf_file_info(file);
	elf_version(EV_CURRENT);
	if (elf_file_fd(file) >= 0 && info->embedded_offset == 0) {
		handle->elf = elf_begin(elf_file_fd(file), ELF_C_READ_MMAP_PRIVATE, NULL);
	} else {
		GBytes *bytes = elf_file_read_bytes(file, 0, info->size);
		size_t size = 0;
		handle->copy = bytes ? g_bytes_unref_to_data(bytes, &size) : NULL;
		handle->elf = elf_memory(handle->copy, size);
	}
	if (!handle->elf)
		return false;
	hide_unused_sections(handle->elf, file);
	handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
	return handle->dwarf != NULL;
}

static void handle_close(Handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	g_free(handle->copy);
}

/* From the units themselves, since clang writes no .debug_aranges. */
static void index_units(DwarfFile *dwarf)
{
	Dwarf_Die die;
	for (Dwarf_CU *id = NULL;
	     dwarf_get_units(dwarf->main.dwarf, id, &id, NULL, NULL, &die, NULL) == 0;) {
		UnitSlot slot = { .id = id };
		Dwarf_Addr base, start, end;
		for (ptrdiff_t at = 0;
		     die.addr && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
			if (start >= end)
				continue;
			if (dwarf_is_discarded(start))
				slot.discarded_end = MAX(slot.discarded_end, end);
			else
				range_index_add(&dwarf->ranges,
						(Range){ start, MIN(end - start, RANGE_MAX_SIZE), 0,
							 dwarf->units->len });
		}
		g_array_append_val(dwarf->units, slot);
	}
	range_index_sort(&dwarf->ranges);
}

DwarfFile *dwarf_file_open(const ElfFile *file, const ElfFile *shared, GStringChunk *strings,
			   GError **error)
{
	DwarfFile *dwarf = g_new0(DwarfFile, 1);
	dwarf->strings = strings;
	dwarf->units = g_array_new(FALSE, FALSE, sizeof(UnitSlot));
	if (handle_open(&dwarf->main, file)) {
		if (shared && handle_open(&dwarf->shared, shared))
			dwarf_setalt(dwarf->main.dwarf, dwarf->shared.dwarf);
		index_units(dwarf);
	}
	if (dwarf->units->len)
		return dwarf;

	g_set_error(
		error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "cannot read the debug info of %s: %s",
		elf_file_info(file)->path,
		is_zstd(file)
			? "this libdw cannot unpack zstd; use objcopy --decompress-debug-sections"
			: dwarf_errmsg(-1));
	dwarf_file_free(dwarf);
	return NULL;
}

void dwarf_file_free(DwarfFile *dwarf)
{
	if (!dwarf)
		return;
	for (size_t i = 0; i < dwarf->units->len; i++)
		dwarf_unit_free(g_array_index(dwarf->units, UnitSlot, i).unit);
	g_array_unref(dwarf->units);
	range_index_clear(&dwarf->ranges);
	handle_close(&dwarf->main);
	handle_close(&dwarf->shared);
	g_free(dwarf);
}

bool dwarf_file_locate(DwarfFile *dwarf, uint64_t address, GArray *frames)
{
	const Range *range = range_index_find(&dwarf->ranges, address);
	if (!range)
		return true;
	UnitSlot *slot = &g_array_index(dwarf->units, UnitSlot, range->value);
	if (!slot->unit)
		slot->unit = dwarf_unit_new(slot->id, slot->discarded_end, dwarf->strings);
	return dwarf_unit_locate(slot->unit, address, frames);
}
