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

/* Adds what /proc listed, beneath what records have told of. */
void process_code_underlay(const CodeSources *sources, LiveProcess *process,
			   const Snapshot *snapshot);

/* The child may run what its parent generated, in the mappings up to that generation. */
void process_code_inherit(const CodeSources *sources, LiveProcess *child, const LiveProcess *parent,
			  uint64_t generation);
/* Forked workers often have the same mappings, which are then kept once. True if so. */
bool process_code_share(LiveProcess *process, const LiveProcess *relative);

/* Lends the process's generated code. */
GeneratedCode *process_code_generated(const CodeSources *sources, LiveProcess *process);
