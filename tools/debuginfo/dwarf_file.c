#include "tools/debuginfo/dwarf_file.h"

#include "libsample/image/range_index.h"
#include "tools/debuginfo/dwarf_unit.h"
#include "tools/debuginfo/dwp_unit.h"

typedef struct {
	Dwarf_CU *id;
	uint64_t discarded_end;
	DwarfUnit *unit;
} UnitSlot;

struct DwarfFile {
	UnitSources sources;
	DwarfHandle shared;
	bool is_split;
	GArray *units;
	RangeIndex ranges; /* the value is a unit's number */
};

/* The ranges are read from the units themselves, since clang writes no .debug_aranges. */
static void index_units(DwarfFile *dwarf)
{
	Dwarf_Die die;
	for (Dwarf_CU *id = NULL;
	     dwarf_get_units(dwarf->sources.main.dwarf, id, &id, NULL, NULL, &die, NULL) == 0;) {
		UnitSlot slot = { .id = id };
		dwarf->is_split |= die.addr && dwarf_is_skeleton(&die);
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

DwarfFile *dwarf_file_open(const ElfFile *file, const ElfFile *shared, TimedOpener *opener,
			   GStringChunk *strings, GError **error)
{
	DwarfFile *dwarf = g_new0(DwarfFile, 1);
	dwarf->sources.opener = opener;
	dwarf->sources.strings = strings;
	dwarf->units = g_array_new(FALSE, FALSE, sizeof(UnitSlot));
	if (dwarf_handle_open(&dwarf->sources.main, file)) {
		if (shared && dwarf_handle_open(&dwarf->shared, shared))
			dwarf_setalt(dwarf->sources.main.dwarf, dwarf->shared.dwarf);
		index_units(dwarf);
	}
	if (dwarf->units->len)
		return dwarf;

	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "The debug info in %s is damaged",
		    elf_file_info(file)->path);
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
	dwarf_handle_close(&dwarf->sources.main);
	dwarf_handle_close(&dwarf->sources.dwp);
	dwarf_handle_close(&dwarf->shared);
	g_free(dwarf);
}

bool dwarf_file_is_split(const DwarfFile *dwarf)
{
	return dwarf->is_split;
}

bool dwarf_file_use_dwp(DwarfFile *dwarf, const ElfFile *dwp)
{
	DwarfHandle *handle = &dwarf->sources.dwp;
	bool is_open =
		elf_file_section(dwp, ".debug_cu_index") && dwarf_handle_open_elf(handle, dwp);
	for (size_t i = 0; is_open && i < dwarf->units->len; i++) {
		Dwarf_Die root;
		if (dwarf_cu_info(g_array_index(dwarf->units, UnitSlot, i).id, NULL, NULL, &root,
				  NULL, NULL, NULL, NULL) == 0 &&
		    dwp_unit_exists(handle, &root))
			return true;
	}
	dwarf_handle_close(handle);
	return false;
}

bool dwarf_file_locate(DwarfFile *dwarf, uint64_t address, GArray *frames)
{
	const Range *range = range_index_find(&dwarf->ranges, address);
	if (!range)
		return true;
	UnitSlot *slot = &g_array_index(dwarf->units, UnitSlot, range->value);
	if (!slot->unit)
		slot->unit = dwarf_unit_new(slot->id, slot->discarded_end, &dwarf->sources);
	return dwarf_unit_locate(slot->unit, address, frames);
}
