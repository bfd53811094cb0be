#include "tools/debuginfo/dwp_unit.h"

#include "tools/debuginfo/dwp_index.h"
#include "tools/debuginfo/range_list.h"

#include <dwarf.h>

struct DwpUnit {
	DwarfHandle handle;
	Cursor info;
	RangeLists lists;
};

static uint64_t id_of(const Dwarf_Die *root)
{
	uint64_t id = 0;
	dwarf_cu_info(root->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static bool find_parts(const DwarfHandle *dwp, Dwarf_Die *skeleton, UnitParts *parts)
{
	return dwp_index_find(dwarf_handle_section(dwp, ".debug_cu_index"), id_of(skeleton), parts);
}

bool dwp_unit_exists(const DwarfHandle *dwp, Dwarf_Die *skeleton)
{
	UnitParts parts;
	return find_parts(dwp, skeleton, &parts);
}

static DwarfSection part_of(const DwarfHandle *dwp, const char *name, UnitPart part)
{
	Cursor section = dwarf_handle_section(dwp, name);
	cursor_skip(&section, part.offset);
	return (DwarfSection){ name, cursor_take(&section, part.size) };
}

/*
 * The rest of a section, from the offset in the skeleton's attribute `base_name`, or from 0 if it
 * has none.
 */
static Cursor rest_of(const DwarfHandle *binary, const char *name, Dwarf_Die *skeleton,
		      unsigned base_name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word base = 0;
	dwarf_formudata(dwarf_attr(skeleton, base_name, &attribute), &base);
	Cursor section = dwarf_handle_section(binary, name);
	cursor_skip(&section, base);
	return section;
}

static RangeLists lists_of(const DwarfHandle *binary, Dwarf_Die *skeleton, Cursor dwp_lists)
{
	RangeLists lists = { .lists = dwp_lists };
	dwarf_cu_info(skeleton->cu, &lists.version, NULL, NULL, NULL, NULL, &lists.address_size,
		      &lists.offset_size);
	Dwarf_Attribute attribute;
	dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &attribute), &lists.base);
	lists.addresses = rest_of(binary, ".debug_addr", skeleton,
				  lists.version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
	if (lists.version < 5)
		lists.lists = rest_of(binary, ".debug_ranges", skeleton, DW_AT_GNU_ranges_base);
	return lists;
}

DwpUnit *dwp_unit_open(const DwarfHandle *dwp, const DwarfHandle *binary, Dwarf_Die *skeleton,
		       Dwarf_Die *root)
{
	UnitParts parts;
	if (!find_parts(dwp, skeleton, &parts))
		return NULL;
	DwpUnit *unit = g_new0(DwpUnit, 1);
	unit->lists = lists_of(binary, skeleton,
			       part_of(dwp, ".debug_rnglists.dwo", parts.range_lists).bytes);
	const DwarfSection sections[] = {
		part_of(dwp, ".debug_info.dwo", parts.info),
		part_of(dwp, ".debug_abbrev.dwo", parts.abbreviations),
		part_of(dwp, ".debug_str_offsets.dwo", parts.string_offsets),
		{ ".debug_str.dwo", dwarf_handle_section(dwp, ".debug_str.dwo") },
		{ ".debug_addr.dwo", unit->lists.addresses },
	};
	unit->info = sections[0].bytes;
	Dwarf_CU *id;
	Dwarf_Die found;
	/*
	 * Check the id: the index's offsets have 32 bits, so in a file of over 4 GiB they lead to
	 * other units.
	 */
	if (dwarf_handle_open_sections(&unit->handle, sections, G_N_ELEMENTS(sections)) &&
	    dwarf_get_units(unit->handle.dwarf, NULL, &id, NULL, NULL, &found, NULL) == 0 &&
	    found.addr && id_of(&found) == id_of(skeleton)) {
		*root = found;
		return unit;
	}
	dwp_unit_free(unit);
	return NULL;
}

void dwp_unit_free(DwpUnit *unit)
{
	if (unit)
		dwarf_handle_close(&unit->handle);
	g_free(unit);
}

bool dwp_unit_ranges(const DwpUnit *unit, Dwarf_Die *die, GArray *ranges)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr(die, DW_AT_ranges, &attribute))
		return false;
	Cursor value = unit->info;
	cursor_skip(&value, attribute.valp - value.at);
	range_lists_read(&unit->lists, attribute.form, value, ranges);
	return true;
}
