/* Gives a process the code that it maps: files, to be opened, and anonymous memory. */
#pragma once

#include "daemon/collect/code/generated_code.h"
#include "daemon/collect/code/mapped_file.h"
#include "daemon/collect/processes/snapshot.h"
#include "daemon/collect/stacks/runtime_stacks.h"

typedef struct {
	const Machine *machine;
	Loader *loader;
	MappedFiles *files;
	GeneratedCodes *generated;
	RuntimeStacks *runtimes;
	bool keep_arguments;
} CodeSources;

/* The mapping gets the process's generation. The first ones after an exec tell what it runs. */
void process_code_map(const CodeSources *sources, LiveProcess *process, const MapRecord *record,
		      uint64_t time);

/* Adds the mappings that /proc listed. Where records have told of a mapping, theirs wins. */
void process_code_add_snapshot(const CodeSources *sources, LiveProcess *process,
			       const Snapshot *snapshot);

/* The child may run what its parent generated, in the mappings up to that generation. */
void process_code_inherit(const CodeSources *sources, LiveProcess *child, const LiveProcess *parent,
			  uint64_t generation);
/* Shares the relative's address space if it is the same, as for forked workers. True if it did. */
bool process_code_share(LiveProcess *process, const LiveProcess *relative);

/* Lends the process's generated code. */
GeneratedCode *process_code_generated(const CodeSources *sources, LiveProcess *process);
