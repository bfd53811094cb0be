#include "daemon/collect/processes/address_space.h"

#include "daemon/collect/code/mapped_file.h"

AddressSpace *address_space_new(void)
{
	return address_space_ref(g_new0(AddressSpace, 1));
}

AddressSpace *address_space_ref(AddressSpace *space)
{
	space->references++;
	return space;
}

static void hold_files(const Mapping *mappings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (mappings[i].file)
			mapped_file_ref(mappings[i].file);
}

static void release_files(const Mapping *mappings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (mappings[i].file)
			mapped_file_unref(mappings[i].file);
}

void address_space_unref(AddressSpace *space)
{
	if (--space->references)
		return;
	release_files(space->mappings, space->count);
	g_free(space->mappings);
	g_free(space);
}

static AddressSpace *make_private(AddressSpace *space)
{
	if (space->references == 1)
		return space;
	AddressSpace *copy = address_space_new();
	copy->overflowed = space->overflowed;
	copy->count = space->count;
	copy->mappings = g_memdup2(space->mappings, space->count * sizeof(Mapping));
	hold_files(copy->mappings, copy->count);
	address_space_unref(space);
	return copy;
}

static size_t first_ending_after(const AddressSpace *space, uint64_t address)
{
	size_t low = 0;
	for (size_t high = space->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (space->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Replaces the mappings [first, last). */
static void splice_in(AddressSpace *space, size_t first, size_t last, const Mapping *pieces,
		      size_t count)
{
	hold_files(pieces, count);
	size_t following = space->count - last;
	if (count > last - first)
		space->mappings = g_renew(Mapping, space->mappings, first + count + following);
	if (!space->mappings)
		return;
	release_files(space->mappings + first, last - first);
	memmove(space->mappings + first + count, space->mappings + last,
		following * sizeof(Mapping));
	memcpy(space->mappings + first, pieces, count * sizeof(Mapping));
	space->count = first + count + following;
}

void address_space_map(AddressSpace **shared, const Mapping *mapping)
{
	if (mapping->start >= mapping->end)
		return;
	AddressSpace *space = *shared = make_private(*shared);
	size_t first = first_ending_after(space, mapping->start);
	size_t last = first;
	while (last < space->count && space->mappings[last].start < mapping->end)
		last++;

	Mapping pieces[3];
	size_t count = 0;
	if (first < last && space->mappings[first].start < mapping->start) {
		pieces[count] = space->mappings[first];
		pieces[count++].end = mapping->start;
	}
	pieces[count++] = *mapping;
	if (first < last && space->mappings[last - 1].end > mapping->end) {
		Mapping *tail = &pieces[count++];
		*tail = space->mappings[last - 1];
		tail->offset += mapping->end - tail->start;
		tail->start = mapping->end;
	}
	size_t most = mapping->file ? ADDRESS_SPACE_MAX_MAPPINGS : ADDRESS_SPACE_MAX_WITH_ANONYMOUS;
	if (count > last - first && space->count - (last - first) + count > most) {
		space->overflowed = true;
		count = 0;
	}
	splice_in(space, first, last, pieces, count);
}

size_t address_space_memory(const AddressSpace *space)
{
	return space->count * (sizeof(Mapping) + mapped_file_memory());
}

const Mapping *address_space_first_in(const AddressSpace *space, uint64_t start, uint64_t end)
{
	size_t index = first_ending_after(space, start);
	return index < space->count && space->mappings[index].start < end ? &space->mappings[index]
									  : NULL;
}

const Mapping *address_space_find(const AddressSpace *space, uint64_t address)
{
	size_t index = first_ending_after(space, address);
	if (index < space->count && space->mappings[index].start <= address)
		return &space->mappings[index];
	return NULL;
}
