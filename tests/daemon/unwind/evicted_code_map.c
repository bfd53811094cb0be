/*
 * Usage: evicted_code_map CHANGES
 * Takes a whole stack of three frames whose code map has since left the arena, from a process whose
 * mappings have changed so many times meanwhile. Prints how many frames are kept.
 */
#include "daemon/collect/stacks/bpf_stacks.h"

#include <stdio.h>

int main(int argc, char **argv)
{
	g_assert_cmpint(argc, ==, 2);
	g_autoptr(GError) error = NULL;
	g_autoptr(KernelUnwinder) unwinder =
		kernel_unwinder_load(&(KernelUnwinderOptions){ 0 }, &error);
	g_assert_no_error(error);
	Arena *arena = kernel_unwinder_arena(unwinder);
	CodeMap map = { .process_generation = 1 };
	arena_put(arena, key_of_process(1), &map, sizeof map);
	KernelWalk walk = { .generation = arena_find(arena, key_of_process(1)),
			    .process_generation = map.process_generation,
			    .outcome = KERNEL_WALK_WHOLE,
			    .depth = 3 };
	for (uint32_t pid = 2; arena_is_live(arena, walk.generation); pid++)
		arena_put(arena, key_of_process(pid), &map, sizeof map);

	g_autoptr(AddressSpace) space = address_space_new();
	LiveProcess process = { .generation = 1 + g_ascii_strtoull(argv[1], NULL, 10),
				.space = space };
	UserStack stack;
	RawSample raw = { .task = &(Task){ .process = &process }, .user = &stack };
	TallySample sample = { .raw = &walk, .raw_size = sizeof walk };
	BpfStacks *stacks = bpf_stacks_new(unwinder);
	bpf_stacks_note(stacks, &sample);
	g_assert_true(bpf_stacks_take(stacks, &sample, &raw));
	bpf_stacks_free(stacks);
	printf("%zu\n", stack.depth);
	return 0;
}
