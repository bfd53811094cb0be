/* Gives a process the code that it maps: files, to be opened, and anonymous memory. */
#pragma once

#include "daemon/collect/mapped_file.h"
#include "daemon/collect/snapshot.h"
#include "daemon/collect/task.h"

typedef struct {
	const Machine *machine;
	Loader *loader;
	MappedFiles *files;
	bool keep_arguments;
} CodeSources;

/* The mapping gets the process's generation. The first ones after an exec tell what it runs. */
void process_code_map(const CodeSources *sources, LiveProcess *process, const MapRecord *record,
		      uint64_t time);

/* Adds what /proc listed, beneath what records have told of. */
void process_code_underlay(const CodeSources *sources, LiveProcess *process,
			   const Snapshot *snapshot);

/* Lends the image of the process's generated code. */
Image *process_code_generated(const CodeSources *sources, LiveProcess *process);
