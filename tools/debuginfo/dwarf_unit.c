#include "tools/debuginfo/dwarf_unit.h"

#include "libsample/image/range_index.h"
#include "libsample/image/symbol_table.h"
#include "tools/debuginfo/demangle.h"
#include "tools/debuginfo/dwp_unit.h"
#include "tools/debuginfo/line_table.h"
#include "tools/debuginfo/nested_names.h"
#include "tools/debuginfo/source_frame.h"
#include "tools/debuginfo/source_path.h"

#include <dwarf.h>

enum {
	MAX_DEPTH = 256,
	AT_CALL_DISCRIMINATOR = 0x2136, /* DW_AT_GNU_discriminator, which dwarf.h lacks */
};

#define NO_SCOPE UINT32_MAX

/* A function, or one inlined call. */
typedef struct {
	Dwarf_Die die;
	uint32_t parent;
	bool is_described;
	const char *name, *linkage_name;
	SourceFrame call; /* the place that calls it */
	SourceFrame declaration;
	GArray *inlined; /* of a function: InlinedRange, outer calls first; NULL until it is read */
} Scope;

typedef struct {
	Extent extent;
	uint32_t scope;
} InlinedRange;

struct DwarfUnit {
	Dwarf_Die die;	   /* the root, which has the lines; with split DWARF, the skeleton */
	Dwarf_CU *body;	   /* the unit with the functions: the split unit, or else this one */
	DwpUnit *dwp_unit; /* set when the split unit comes from a .dwp file */
	LineTable lines;
	bool lacks_split_part;
	NameSource source; /* of its names */
	uint64_t discarded_end;
	GStringChunk *strings;
	GHashTable *paths; /* from libdw's strings to ours */
	GArray *scopes;
	GArray *extents;      /* of the last DIE that was asked about */
	RangeIndex functions; /* the value is a scope's number */
};

static Scope *scope_at(const DwarfUnit *unit, uint32_t number)
{
	return &g_array_index(unit->scopes, Scope, number);
}

static uint32_t add_scope(DwarfUnit *unit, const Dwarf_Die *die, uint32_t parent)
{
	g_array_append_vals(unit->scopes, &(Scope){ .die = *die, .parent = parent }, 1);
	return unit->scopes->len - 1;
}

/*
 * Points `extents` at the DIE's ranges, and returns how many. They are valid until the next call.
 */
static size_t extents_of(DwarfUnit *unit, Dwarf_Die *die, const Extent **extents)
{
	g_array_set_size(unit->extents, 0);
	if (!unit->dwp_unit || !dwp_unit_ranges(unit->dwp_unit, die, unit->extents)) {
		Dwarf_Addr base;
		Extent extent;
		for (ptrdiff_t at = 0;
		     (at = dwarf_ranges(die, at, &base, &extent.start, &extent.end)) > 0;)
			g_array_append_val(unit->extents, extent);
	}
	*extents = (const Extent *)unit->extents->data;
	return unit->extents->len;
}

static void index_function(DwarfUnit *unit, Dwarf_Die *die)
{
	uint32_t scope = NO_SCOPE;
	const Extent *extents;
	for (size_t i = 0, count = extents_of(unit, die, &extents); i < count; i++) {
		uint64_t start = extents[i].start, end = extents[i].end;
		if (start >= end)
			continue;
		if (dwarf_is_discarded(start)) {
			unit->discarded_end = MAX(unit->discarded_end, end);
			continue;
		}
		if (scope == NO_SCOPE)
			scope = add_scope(unit, die, NO_SCOPE);
		range_index_add(&unit->functions,
				(Range){ start, MIN(end - start, RANGE_MAX_SIZE), 0, scope });
	}
}

/* Functions are defined in namespaces, in classes, and in other functions too. */
static void index_functions(DwarfUnit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	if (depth == MAX_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			index_function(unit, &die);
			/* fall through */
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
		case DW_TAG_lexical_block:
			index_functions(unit, &die, depth + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void index_inlined(DwarfUnit *unit, Dwarf_Die *parent, uint32_t caller, GArray *ranges,
			  int depth)
{
	Dwarf_Die die;
	if (depth == MAX_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_inlined_subroutine) {
			uint32_t scope = add_scope(unit, &die, caller);
			const Extent *extents;
			for (size_t i = 0, count = extents_of(unit, &die, &extents); i < count; i++)
				g_array_append_vals(ranges, &(InlinedRange){ extents[i], scope },
						    1);
			index_inlined(unit, &die, scope, ranges, depth + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			index_inlined(unit, &die, caller, ranges, depth + 1);
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* The DIE under which its functions are. */
static Dwarf_Die find_body(DwarfUnit *unit, Dwarf_CU *id, const UnitSources *sources)
{
	Dwarf_Die split = { 0 };
	dwarf_cu_info(id, NULL, NULL, &unit->die, NULL, NULL, NULL, NULL);
	if (!dwarf_is_skeleton(&unit->die))
		return unit->die;
	if (sources->dwp.elf)
		unit->dwp_unit = dwp_unit_open(&sources->dwp, &sources->main, &unit->die, &split);
	if (!unit->dwp_unit && !skeleton_file_is_silent(&unit->die, sources->opener))
		dwarf_cu_info(id, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	/* A compiler may leave the inlined calls in the skeleton too. */
	unit->lacks_split_part = !split.addr && dwarf_haschildren(&unit->die) <= 0;
	return split.addr ? split : unit->die;
}

DwarfUnit *dwarf_unit_new(Dwarf_CU *id, uint64_t discarded_end, const UnitSources *sources)
{
	DwarfUnit *unit = g_new0(DwarfUnit, 1);
	unit->discarded_end = discarded_end;
	unit->strings = sources->strings;
	unit->paths = g_hash_table_new(NULL, NULL);
	unit->scopes = g_array_new(FALSE, FALSE, sizeof(Scope));
	unit->extents = g_array_new(FALSE, FALSE, sizeof(Extent));

	Dwarf_Die body = find_body(unit, id, sources);
	int language = dwarf_srclang(&body);
	unit->source = language == DW_LANG_Ada83 || language == DW_LANG_Ada95 ? NAMES_GNAT
									      : NAMES_DEBUG_FILE;
	unit->body = body.cu;
	unit->lines = line_table_of(&unit->die);
	index_functions(unit, &body, 0);
	range_index_sort(&unit->functions);
	return unit;
}

void dwarf_unit_free(DwarfUnit *unit)
{
	if (!unit)
		return;
	for (size_t i = 0; i < unit->scopes->len; i++)
		g_clear_pointer(&scope_at(unit, i)->inlined, g_array_unref);
	g_array_unref(unit->scopes);
	g_array_unref(unit->extents);
	dwp_unit_free(unit->dwp_unit);
	g_hash_table_unref(unit->paths);
	range_index_clear(&unit->functions);
	g_free(unit);
}

static const char *path_of(DwarfUnit *unit, Dwarf_Die *owner, const char *listed)
{
	const char *path = listed ? g_hash_table_lookup(unit->paths, listed) : NULL;
	if (listed && !path) {
		g_autofree char *whole =
			source_path(dwarf_string_of(owner, DW_AT_comp_dir), listed);
		path = g_string_chunk_insert_const(unit->strings, whole);
		g_hash_table_insert(unit->paths, (void *)listed, (void *)path);
	}
	return path;
}

static const char *name_of(DwarfUnit *unit, Dwarf_Die *die)
{
	/* In C, a linkage name is only an alias, such as glibc's __GI_ ones. */
	const char *name = dwarf_string_of(die, DW_AT_linkage_name)
				   ?: dwarf_string_of(die, DW_AT_MIPS_linkage_name);
	if (!name || !nested_name_is_mangled(name))
		name = dwarf_string_of(die, DW_AT_name) ?: name;
	g_autofree char *plain = name ? demangle(name, unit->source) : NULL;
	return plain ? g_string_chunk_insert_const(unit->strings, plain) : NULL;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number
											  : 0;
}

/*
 * The file's number indexes the file table of the unit that has the attribute. With LTO or dwz,
 * that is not always this unit.
 */
static SourceFrame place_of(DwarfUnit *unit, Dwarf_Die *die, unsigned file_name, unsigned line_name)
{
	SourceFrame place = { .line = number_of(die, line_name) };
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &number) != 0)
		return place;
	Dwarf_Die owner = unit->die;
	Dwarf_Files *files = unit->lines.files;
	if (attribute.cu != unit->body) {
		dwarf_cu_info(attribute.cu, NULL, NULL, &owner, NULL, NULL, NULL, NULL);
		if (dwarf_getsrcfiles(&owner, &files, NULL) != 0)
			return place;
	}
	place.file = path_of(unit, &owner, dwarf_filesrc(files, number, NULL, NULL));
	return place;
}

static const Scope *describe_scope(DwarfUnit *unit, uint32_t number)
{
	Scope *scope = scope_at(unit, number);
	if (!scope->is_described) {
		scope->is_described = true;
		scope->name = name_of(unit, &scope->die);
		scope->call = place_of(unit, &scope->die, DW_AT_call_file, DW_AT_call_line);
		scope->call.discriminator = number_of(&scope->die, AT_CALL_DISCRIMINATOR);
		scope->linkage_name = dwarf_string_of(&scope->die, DW_AT_linkage_name)
					      ?: dwarf_string_of(&scope->die, DW_AT_name);
		scope->declaration = place_of(unit, &scope->die, DW_AT_decl_file, DW_AT_decl_line);
	}
	return scope;
}

static uint32_t innermost_scope(DwarfUnit *unit, uint64_t address)
{
	const Range *function = range_index_find(&unit->functions, address);
	if (!function)
		return NO_SCOPE;
	uint32_t scope = function->value;
	GArray *ranges = scope_at(unit, scope)->inlined;
	if (!ranges) {
		ranges = scope_at(unit, scope)->inlined =
			g_array_new(FALSE, FALSE, sizeof(InlinedRange));
		Dwarf_Die die = scope_at(unit, scope)->die;
		index_inlined(unit, &die, scope, ranges, 0);
	}
	for (size_t i = 0; i < ranges->len; i++) {
		const InlinedRange *range = &g_array_index(ranges, InlinedRange, i);
		if (address >= range->extent.start && address < range->extent.end)
			scope = range->scope;
	}
	return scope;
}

bool dwarf_unit_locate(DwarfUnit *unit, uint64_t address, GArray *frames)
{
	SourceFrame place = { 0 };
	Dwarf_Line *line =
		address < unit->discarded_end ? NULL : line_table_find(&unit->lines, address);
	int number;
	if (line && dwarf_lineno(line, &number) == 0) {
		place.file = path_of(unit, &unit->die, dwarf_linesrc(line, NULL, NULL));
		place.line = number;
		dwarf_linediscriminator(line, &place.discriminator);
	}

	uint32_t next = innermost_scope(unit, address);
	if (next == NO_SCOPE && place.file)
		g_array_append_val(frames, place);
	while (next != NO_SCOPE) {
		const Scope *scope = describe_scope(unit, next);
		place.function = scope->name;
		place.linkage_name = scope->linkage_name;
		place.declared_line = scope->declaration.line;
		if (scope->declaration.file == place.file)
			place.start_line = scope->declaration.line;
		g_array_append_val(frames, place);
		place = scope->call;
		next = scope->parent;
	}
	return !unit->lacks_split_part;
}
