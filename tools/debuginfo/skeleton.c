#include "tools/debuginfo/skeleton.h"

#include "tools/debuginfo/source_path.h"

#include <dwarf.h>
#include <unistd.h>

const char *dwarf_string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

bool dwarf_is_skeleton(Dwarf_Die *root)
{
	return dwarf_hasattr(root, DW_AT_dwo_name) || dwarf_hasattr(root, DW_AT_GNU_dwo_name);
}

bool skeleton_file_is_silent(Dwarf_Die *root, TimedOpener *opener)
{
	const char *name =
		dwarf_string_of(root, DW_AT_dwo_name) ?: dwarf_string_of(root, DW_AT_GNU_dwo_name);
	g_autofree char *path = source_path(dwarf_string_of(root, DW_AT_comp_dir), name ?: "");
	int fd = timed_opener_open(opener, path, NULL);
	if (fd >= 0)
		close(fd);
	return timed_opener_is_silent(opener, path);
}
