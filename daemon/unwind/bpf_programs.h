/*
 * The programs and maps of one BPF object, with the links that attach them and the one map that is
 * mapped into memory. Calls that fail leave errno set. In a build without BPF, only
 * bpf_programs_close() exists.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Start it zeroed. */
typedef struct {
	struct bpf_object *object;
	GPtrArray *links;
	void *memory;
	size_t memory_size;
} BpfPrograms;

/* The caller sizes the maps, and then calls bpf_object__load(). */
bool bpf_programs_open(BpfPrograms *programs, const void *bytes, size_t size);
void bpf_programs_close(BpfPrograms *programs);

/* These take the name of a program or a map that the object has. */
struct bpf_program *bpf_programs_find(const BpfPrograms *programs, const char *name);
bool bpf_programs_size_map(const BpfPrograms *programs, const char *name, uint32_t entries);

/* The rest are for an object that has been loaded. */
int bpf_programs_fd(const BpfPrograms *programs, const char *name);
int bpf_programs_map_fd(const BpfPrograms *programs, const char *name);
/* Attaches a program where its section says, until bpf_programs_close(). NULL on failure. */
struct bpf_link *bpf_programs_attach(BpfPrograms *programs, const char *name);
/* Maps the value of a one-entry array map, until bpf_programs_close(). Call it at most once. */
void *bpf_programs_share(BpfPrograms *programs, const char *name, size_t size);
