#include "daemon/collect/stacks/code_map.h"

#include "daemon/collect/code/mapped_file.h"

G_STATIC_ASSERT(ADDRESS_SPACE_MAX_MAPPINGS <= 1 << CODE_MAP_BITS);

CodeRange code_range_of(const Mapping *mapping)
{
	CodeRange range = { mapping->start, mapping->end, .image = IMAGE_WITHOUT_RULES };
	if (mapping->file && mapped_file_holds_runtime_stubs(mapping->file)) {
		range.image = IMAGE_RUNTIME_STUBS;
	} else if (mapping->file && !mapped_file_is_generated(mapping->file)) {
		uint64_t id = mapped_file_id(mapping, &range.offset);
		range.image = id ? FIRST_IMAGE + id : IMAGE_NOT_OPENED;
	}
	return range;
}

const CodeMap *code_map_at(const Arena *arena, uint64_t generation)
{
	return arena_is_live(arena, generation) ? arena_at(arena, generation) : NULL;
}

static int compare_with_range(const void *address, const void *element)
{
	const CodeRange *range = element;
	return (*(const uint64_t *)address >= range->end) -
	       (*(const uint64_t *)address < range->start);
}

bool code_map_holds(const CodeMap *map, const AddressSpace *space, uint64_t address)
{
	const Mapping *mapping = address_space_find(space, address);
	if (!map || !mapping)
		return false;
	const CodeRange *then =
		bsearch(&address, map->ranges, map->count, sizeof *then, compare_with_range);
	CodeRange now = code_range_of(mapping);
	return then && then->image == now.image &&
	       (now.image < FIRST_IMAGE || then->start - then->offset == now.start - now.offset);
}

/* A JIT changes the protection of its memory all the time, which splits it and joins it again. */
static bool continues(const CodeRange *last, const CodeRange *next)
{
	return last->image == IMAGE_WITHOUT_RULES && next->image == IMAGE_WITHOUT_RULES &&
	       last->end == next->start;
}

void code_map_publish(Arena *arena, const LiveProcess *process)
{
	if (process->ended || process->state != PROCESS_KNOWN)
		return;
	const AddressSpace *space = process->space;
	g_autofree CodeMap *map = g_malloc(sizeof *map + space->count * sizeof(CodeRange));
	*map = (CodeMap){ .process_generation = process->generation };
	for (size_t i = 0; i < space->count; i++) {
		CodeRange range = code_range_of(&space->mappings[i]);
		if (map->count && continues(&map->ranges[map->count - 1], &range))
			map->ranges[map->count - 1].end = range.end;
		else
			map->ranges[map->count++] = range;
	}

	uint64_t key = key_of_process(process->kernel_pid), size = map->count * sizeof(CodeRange);
	CodeMap *old = (CodeMap *)code_map_at(arena, arena_find(arena, key));
	if (old && old->count == map->count && memcmp(old->ranges, map->ranges, size) == 0)
		old->process_generation = map->process_generation;
	else
		arena_put(arena, key, map, sizeof *map + size);
}
