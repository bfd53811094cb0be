#include "tools/debuginfo/packed_unit.h"

#include "tools/debuginfo/package_index.h"
#include "tools/debuginfo/range_list.h"

#include <dwarf.h>

struct PackedUnit {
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

static bool find_parts(const DwarfHandle *package, Dwarf_Die *skeleton, UnitParts *parts)
{
	return package_index_find(dwarf_handle_section(package, ".debug_cu_index"), id_of(skeleton),
				  parts);
}

bool packed_unit_exists(const DwarfHandle *package, Dwarf_Die *skeleton)
{
	UnitParts parts;
	return find_parts(package, skeleton, &parts);
}

static DwarfSection part_of(const DwarfHandle *package, const char *name, UnitPart part)
{
	Cursor section = dwarf_handle_section(package, name);
	cursor_skip(&section, part.offset);
	return (DwarfSection){ name, cursor_take(&section, part.size) };
}

/* The section from where an attribute of the skeleton points, which is 0 without one. */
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

static RangeLists lists_of(const DwarfHandle *binary, Dwarf_Die *skeleton, Cursor packed_lists)
{
	RangeLists lists = { .lists = packed_lists };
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

PackedUnit *packed_unit_open(const DwarfHandle *package, const DwarfHandle *binary,
			     Dwarf_Die *skeleton, Dwarf_Die *root)
{
	UnitParts parts;
	if (!find_parts(package, skeleton, &parts))
		return NULL;
	PackedUnit *unit = g_new0(PackedUnit, 1);
	unit->lists = lists_of(binary, skeleton,
			       part_of(package, ".debug_rnglists.dwo", parts.range_lists).bytes);
	const DwarfSection sections[] = {
		part_of(package, ".debug_info.dwo", parts.info),
		part_of(package, ".debug_abbrev.dwo", parts.abbreviations),
		part_of(package, ".debug_str_offsets.dwo", parts.string_offsets),
		{ ".debug_str.dwo", dwarf_handle_section(package, ".debug_str.dwo") },
		{ ".debug_addr.dwo", unit->lists.addresses },
	};
	unit->info = sections[0].bytes;
	Dwarf_CU *id;
	Dwarf_Die found;
	/* Offsets in the index have 32 bits, so in a larger package they lead to other units. */
	if (dwarf_handle_open_sections(&unit->handle, sections, G_N_ELEMENTS(sections)) &&
	    dwarf_get_units(unit->handle.dwarf, NULL, &id, NULL, NULL, &found, NULL) == 0 &&
	    found.addr && id_of(&found) == id_of(skeleton)) {
		*root = found;
		return unit;
	}
	packed_unit_free(unit);
	return NULL;
}

void packed_unit_free(PackedUnit *unit)
{
	if (unit)
		dwarf_handle_close(&unit->handle);
	g_free(unit);
}

bool packed_unit_ranges(const PackedUnit *unit, Dwarf_Die *die, GArray *ranges)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr(die, DW_AT_ranges, &attribute))
		return false;
	Cursor value = unit->info;
	cursor_skip(&value, attribute.valp - value.at);
	range_lists_read(&unit->lists, attribute.form, value, ranges);
	return true;
}
