#include "daemon/collect/processes/address_space.h"
#include "tests/unit.h"

enum {
	ADDRESSES = 200
};

/* The offset of each address, or 0 where nothing is mapped. */
typedef struct {
	uint64_t offsets[ADDRESSES];
} Model;

static void assert_matches(const AddressSpace *space, const Model *model)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const Mapping *mapping = address_space_find(space, address);
		uint64_t offset = mapping ? mapping->offset + address - mapping->start : 0;
		if (offset != model->offsets[address])
			ck_abort_msg("address %d", (int)address);
	}
}

TEST(later_mapping_replaces_what_it_overlaps_and_copies_stay_as_they_were)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(AddressSpace) space = address_space_new();
	Model model = { 0 };
	for (uint64_t round = 1; round <= 2000; round++) {
		g_autoptr(AddressSpace) shared = round % 2 ? address_space_ref(space) : NULL;
		Model before = model;
		Mapping mapping = { .start = g_rand_int_range(random, 0, ADDRESSES - 30),
				    .offset = round * 1000 };
		mapping.end = mapping.start + g_rand_int_range(random, 0, 30);
		address_space_map(&space, &mapping);
		for (uint64_t address = mapping.start; address < mapping.end; address++)
			model.offsets[address] = mapping.offset + address - mapping.start;
		assert_matches(space, &model);
		if (shared)
			assert_matches(shared, &before);
	}
}
END_TEST

TEST(mapping_past_the_limit_leaves_no_stale_code_under_it)
{
	g_autoptr(AddressSpace) space = address_space_new();
	for (uint64_t i = 0; i < ADDRESS_SPACE_MAX_MAPPINGS + 10; i++)
		address_space_map(&space, &(Mapping){ .start = i * 10, .end = i * 10 + 9 });
	ck_assert_uint_eq(space->count, ADDRESS_SPACE_MAX_WITH_ANONYMOUS);
	ck_assert(space->overflowed);
	address_space_map(&space, &(Mapping){ .start = 3, .end = 5, .offset = 1 });
	ck_assert_ptr_null(address_space_find(space, 4));
}
END_TEST
