/* Tells the recorder that a program has loaded the library, and whether that will do any good. */
#include "daemon/alloc/marks.h"
#include "daemon/alloc/next.h"
#include "daemon/alloc/sampling.h"

#include <errno.h>
#include <link.h>
#include <string.h>

static size_t padded(size_t size, const ElfW(Phdr) * segment)
{
	size_t alignment = segment->p_align == 8 ? 8 : 4;
	return (size + alignment - 1) & -alignment;
}

static bool has_go_note(const char *notes, const ElfW(Phdr) * segment)
{
	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) + 4 <= segment->p_memsz;) {
		const ElfW(Nhdr) *note = (const void *)(notes + at);
		if (note->n_namesz == 4 && memcmp(note + 1, "Go\0", 4) == 0)
			return true;
		at += padded(padded(sizeof *note + note->n_namesz, segment) + note->n_descsz,
			     segment);
	}
	return false;
}

/* The first object is the program. */
static int look_for_go(struct dl_phdr_info *program, size_t size, void *is_go)
{
	(void)size;
	for (const ElfW(Phdr) *segment = program->dlpi_phdr;
	     segment < program->dlpi_phdr + program->dlpi_phnum; segment++)
		if (segment->p_type == PT_NOTE)
			*(bool *)is_go |= has_go_note(
				(const char *)(program->dlpi_addr + segment->p_vaddr), segment);
	return 1;
}

/*
 * Whether calls of malloc() reach ours. Its address may be a stub's in the program, so it is
 * called.
 */
static bool malloc_comes_here(void)
{
	uint64_t position = sampling_position();
	void *volatile block = malloc(1);
	free(block);
	return sampling_position() != position;
}

__attribute__((constructor)) static void start(void)
{
	int saved_errno = errno;
	next_find();
	marks_join_pace();
	bool is_go = false;
	dl_iterate_phdr(look_for_go, &is_go);
	ProgramKind kind = is_go		 ? PROGRAM_GO
			   : malloc_comes_here() ? PROGRAM_FOLLOWED
						 : PROGRAM_OWN_MALLOC;
	mark_send(WATCH_PLAIN, (Mark){ .kind = MARK_START, .address = kind });
	errno = saved_errno;
}

/* Without this, a program that uses AddressSanitizer refuses to start behind another library. */
EXPORTED const char *asan_options(void) __asm__("__asan_default_options");
const char *asan_options(void)
{
	return "verify_asan_link_order=0";
}
