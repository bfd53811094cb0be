/*
 * The files that processes have mapped as code, each opened once, with the unwind rules compiled so
 * far. A file is known by what the kernel says of it, never by its build-id, which anyone can copy.
 */
#pragma once

#include "daemon/collect/address_space.h"
#include "daemon/collect/file_opener.h"
#include "daemon/collect/loader.h"
#include "daemon/collect/machine.h"
#include "daemon/unwind/walk.h"

typedef struct MappedFiles MappedFiles;
typedef struct MappedFile MappedFile;

MappedFiles *mapped_files_new(const Machine *machine, Loader *loader);
/* After loader_stop(), and after everything that holds a file. */
void mapped_files_free(MappedFiles *files);
/* Closes files that nothing has mapped for a while, so that their mounts can go. */
void mapped_files_expire(MappedFiles *files, uint64_t now);

/* Lends the file of a mapping, which stays until the next expiry. NULL for anonymous memory. */
MappedFile *mapped_files_find(MappedFiles *files, const MapRecord *map);
/* Likewise for anonymous memory that may hold Python's stubs. Opening it finds that out. */
MappedFile *mapped_files_add_python_arena(MappedFiles *files);
void mapped_file_ref(MappedFile *file);
void mapped_file_unref(MappedFile *file);

/* Starts to open the mapping's file through that thread, if need be. True once that is over. */
bool mapped_file_open(const Mapping *mapping, uint32_t tid);

/* Once opening is over: such an arena, or a memfd that is no ELF. */
bool mapped_file_is_generated(const MappedFile *file);
bool mapped_file_holds_python_stubs(const MappedFile *file);

/* The frame at an address of the mapping. Its image has no names unless the file is open. */
Frame mapped_file_frame(const Mapping *mapping, uint64_t address);

/* The rules at an address, once opening is over. CODE_NOT_LOADED has started to compile them. */
Code mapped_file_code(const Mapping *mapping, uint64_t address);

/*
 * For an open ELF, a number that no other has had, and the offset in it where the mapping starts.
 * Otherwise 0.
 */
uint32_t mapped_file_id(const Mapping *mapping, uint64_t *offset);
