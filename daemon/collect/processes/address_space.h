/* The executable mappings of one process. A later mapping replaces what it overlaps. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	ADDRESS_SPACE_MAX_MAPPINGS = 16384,
	/* Past this only files are added, so that generated code cannot crowd out the libraries. */
	ADDRESS_SPACE_MAX_WITH_ANONYMOUS = 12288,
};

typedef struct {
	uint64_t start, end;
	uint64_t offset;	 /* in the file, of `start` */
	uint64_t generation;	 /* of its process, just after it was made; 0 if found in /proc */
	struct MappedFile *file; /* NULL for most anonymous memory */
} Mapping;

/* Shared by a fork's two sides and by samples that wait, and copied when one of them changes it. */
typedef struct {
	unsigned references;
	bool overflowed; /* some mapping was left out */
	size_t count;
	Mapping *mappings; /* in order of address */
} AddressSpace;

AddressSpace *address_space_new(void);
AddressSpace *address_space_ref(AddressSpace *space);
void address_space_unref(AddressSpace *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressSpace, address_space_unref)

/* Takes a reference to the file. Past the limit, it only removes what the mapping overlaps. */
void address_space_map(AddressSpace **shared, const Mapping *mapping);

/* In bytes, as if it shared no file with another. */
size_t address_space_memory(const AddressSpace *space);

/* The first that overlaps the range, or NULL. */
const Mapping *address_space_first_in(const AddressSpace *space, uint64_t start, uint64_t end);
/* NULL when nothing is mapped there. Valid for as long as the space is not changed. */
const Mapping *address_space_find(const AddressSpace *space, uint64_t address);
