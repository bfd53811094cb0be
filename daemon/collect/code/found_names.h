/*
 * The functions at the sampled offsets of one image. The drain thread asks for them, a loader finds
 * them, and the writer takes them from here. So only the loader ever touches the file, which can be
 * closed long before its samples are written.
 */
#pragma once

#include "libsample/store/sample.h"

typedef struct FoundNames FoundNames;

/* Called by the writer when it needs names that no loader is looking for yet. */
typedef struct {
	void (*call)(void *context);
	void *context;
} NameDemand;

/* An image whose names are in `*made`, which lasts as long as the image does. */
Image *found_names_image_new(const ImageInfo *info, NameDemand demand, FoundNames **made);

/* Asks for these frames' functions. True if any had not been asked for. */
bool found_names_ask(FoundNames *names, const Frame *frames, size_t count);
/* Notes that a loader has been started, or soon will be. The writer's timeout counts from now. */
void found_names_promise(FoundNames *names);

/* The offsets that have no answer yet, or with `all` every offset, as ascending uint64_t. */
GArray *found_names_offsets(FoundNames *names, bool all);
/* Copies `function`, which has size 0 for none. True if it replaces another name. */
bool found_names_answer(FoundNames *names, uint64_t offset, const Function *function);
/* Ends a round of answers, and wakes the writer if it waits for them. */
void found_names_publish(FoundNames *names);

/* The heap that it takes, in bytes. */
size_t found_names_memory(FoundNames *names);
