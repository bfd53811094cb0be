/*
 * The programs and maps of one BPF object, with the hooks and the memory that were made of them.
 * Calls that fail leave errno set. In a build without BPF, only bpf_programs_close() exists.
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

/* Once it is loaded: */
int bpf_programs_fd(const BpfPrograms *programs, const char *name);
int bpf_programs_map_fd(const BpfPrograms *programs, const char *name);
/* Attaches it where its section says, until the close. NULL on failure. */
struct bpf_link *bpf_programs_attach(BpfPrograms *programs, const char *name);
/* The value of an array of one, which stays mapped until the close. For one map only. */
void *bpf_programs_share(BpfPrograms *programs, const char *name, size_t size);
