#include "libsample/image/plt_search.h"

#include "libsample/image/plt_stub.h"

enum {
	MARGIN = 16 << 10, /* for .init, .fini and other stubs */
	MAX_SEARCHED = 4 << 20,
};

static Extent find_run(const StubCode *code, Extent slots)
{
	Extent run = { 0 }, stub;
	for (uint64_t at = code->address; at - code->address < code->bytes.size; at = stub.end) {
		uint64_t slot = plt_stub_slot(code, at, &stub);
		if (slot >= slots.start && slot < slots.end)
			run = (Extent){ run.end ? run.start : stub.start, stub.end };
		else if (stub.end <= at || (run.end && at - run.end >= PLT_STUB_MAX_SIZE))
			break;
	}
	return run;
}

Extent plt_search(const ElfHeaders *headers, const ByteSource *source, const Elf64_Phdr *segment,
		  const PltClues *clues)
{
	Extent code = { segment->p_vaddr, segment->p_vaddr + segment->p_filesz };
	if (clues->tables_end > code.start && clues->tables_end < code.end)
		code.start = clues->tables_end;
	code.start += -code.start % PLT_STUB_X86_SIZE;
	if (code.start >= code.end || clues->slots.start >= clues->slots.end)
		return (Extent){ 0 };

	/* With IBT, each slot has two stubs. */
	uint64_t count = MIN((clues->slots.end - clues->slots.start) / headers->word, MAX_SEARCHED);
	uint64_t reach = MIN(count * 2 * PLT_STUB_X86_SIZE + MARGIN, MAX_SEARCHED);
	reach = MIN(reach, code.end - code.start);
	/* lld puts the PLT after the other code, and the other linkers put it before. */
	uint64_t last = code.end - reach;
	const uint64_t starts[] = { code.start, last - last % PLT_STUB_X86_SIZE };
	Extent longest = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
		uint64_t size = MIN(reach + PLT_STUB_X86_SIZE, code.end - starts[i]);
		g_autofree uint8_t *bytes = byte_source_copy(
			source, segment->p_offset + (starts[i] - segment->p_vaddr), size);
		StubCode part = { .bytes = { .fd = -1, .memory = bytes, .size = bytes ? size : 0 },
				  .address = starts[i],
				  .machine = headers->machine,
				  .word = headers->word,
				  .got_plt = clues->got_plt };
		Extent run = find_run(&part, clues->slots);
		if (run.end - run.start > longest.end - longest.start)
			longest = run;
	}
	return longest;
}
