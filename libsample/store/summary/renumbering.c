#include "libsample/store/summary/renumbering.h"

#include "libsample/store/encode/catalog.h"
#include "libsample/store/encode/function_ids.h"
#include "libsample/store/encode/id_map.h"
#include "libsample/store/format/radix.h"

#include <xxhash.h>

enum {
	MAX_ANCESTORS = 16,
	FULL_LABELS = 16384,
	FULL_FUNCTIONS = 150000,
	FULL_FRAMES = 380000,
};

/* The minor key in `by_hash`, so that three kinds of entry can share that map. */
typedef enum {
	KIND_IMAGE,
	KIND_LABEL,
	KIND_THREAD,
} EntryKind;

typedef struct {
	uint64_t place;
	uint32_t function;
	uint32_t number;
} FreshFrame;

struct Renumbering {
	Packer *packer;
	Catalog *catalog;
	ClockPair clock; /* of the processes that wait in the catalog */
	IdMap by_hash;
	size_t label_count;
	FunctionIds *function_ids;
	uint32_t last_function;
	IdMap frame_numbers;
	GArray *fresh; /* FreshFrame */
	FrameCodes frames;

	/* For the file in hand, by its indexes; 0 or NULL until asked for. */
	const Tables *tables;
	uint32_t *images, *threads, *labels, *functions;
	Process **processes;
};

Renumbering *renumbering_new(Packer *packer)
{
	Renumbering *ids = g_new(Renumbering, 1);
	*ids = (Renumbering){
		.packer = packer,
		.catalog = catalog_new(),
		.by_hash = id_map_start(),
		.function_ids = function_ids_new(),
		.frame_numbers = id_map_start(),
		.fresh = g_array_new(false, false, sizeof(FreshFrame)),
		.frames = frame_codes_start(),
	};
	return ids;
}

void renumbering_free(Renumbering *ids)
{
	catalog_free(ids->catalog);
	id_map_clear(&ids->by_hash);
	function_ids_free(ids->function_ids);
	id_map_clear(&ids->frame_numbers);
	g_array_unref(ids->fresh);
	frame_codes_clear(&ids->frames);
	g_free(ids);
}

void renumbering_begin(Renumbering *ids, const Tables *tables)
{
	ids->tables = tables;
	ids->images = g_new0(uint32_t, tables->image_count);
	ids->threads = g_new0(uint32_t, tables->thread_count);
	ids->labels = g_new0(uint32_t, tables->thread_count);
	ids->functions = g_new0(uint32_t, tables->function_count);
	ids->processes = g_new0(Process *, tables->process_count);
}

void renumbering_end(Renumbering *ids)
{
	for (size_t i = 0; i < ids->tables->process_count; i++)
		process_unref(ids->processes[i]);
	catalog_put(ids->catalog, ids->packer, ids->clock);
	catalog_release(ids->catalog);
	function_ids_put(ids->function_ids, ids->packer);
	g_free(ids->images);
	g_free(ids->threads);
	g_free(ids->labels);
	g_free(ids->functions);
	g_free(ids->processes);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, hash + 1);
}

static uint64_t hash_label(const Tables *tables, const StoredThread *thread)
{
	uint64_t owners = hash_text(hash_text(0, thread->user), thread->host_name);
	return hash_text(hash_text(hash_text(owners, thread->comm), thread->cgroup),
			 tables->processes[thread->process].executable);
}

static Process *process_at(Renumbering *ids, uint32_t index, unsigned generation)
{
	const StoredProcess *stored = &ids->tables->processes[index];
	if (ids->processes[index])
		return ids->processes[index];
	Process facts = { stored->pid,	      stored->start_time, stored->exec_number, NULL,
			  stored->executable, stored->arguments,  stored->comm };
	if (stored->parent != NO_PARENT && generation < MAX_ANCESTORS)
		facts.parent = process_at(ids, stored->parent, generation + 1);
	return ids->processes[index] = process_new(&facts);
}

static uint32_t define_thread(Renumbering *ids, const StoredThread *stored)
{
	const StoredProcess *process = &ids->tables->processes[stored->process];
	ClockPair clock =
		process->started
			? (ClockPair){ 0, (int64_t)(process->started - process->start_time) }
			: ids->clock;
	if (clock.wall != ids->clock.wall || catalog_is_due(ids->catalog))
		catalog_put(ids->catalog, ids->packer, ids->clock);
	ids->clock = clock;

	g_autoptr(Thread) thread = thread_new(
		&(Thread){ process_at(ids, stored->process, 0), stored->tid, stored->comm,
			   stored->cgroup, stored->user, .host_name = stored->host_name });
	uint32_t id = catalog_thread_id(ids->catalog, thread);
	if (process->exited)
		catalog_add_exit(ids->catalog, thread->process,
				 (uint64_t)process->exited - clock.wall);
	return id;
}

uint32_t renumbering_thread(Renumbering *ids, uint32_t thread)
{
	if (ids->threads[thread])
		return ids->threads[thread];
	const StoredThread *stored = &ids->tables->threads[thread];
	const StoredProcess *process = &ids->tables->processes[stored->process];
	const uint64_t numbers[] = { stored->tid, process->pid, process->start_time,
				     process->exec_number, process->exited };
	uint64_t hash =
		XXH3_64bits_withSeed(numbers, sizeof numbers, hash_label(ids->tables, stored));
	IdSlot *slot = id_map_find(&ids->by_hash, hash, KIND_THREAD);
	uint32_t id = slot->id ?: define_thread(ids, stored);
	if (!slot->id)
		id_map_fill(&ids->by_hash, slot, (IdSlot){ hash, KIND_THREAD, id });
	return ids->threads[thread] = id;
}

uint32_t renumbering_label(Renumbering *ids, uint32_t thread)
{
	if (ids->labels[thread])
		return ids->labels[thread];
	uint64_t hash = hash_label(ids->tables, &ids->tables->threads[thread]);
	uint32_t id = id_map_find(&ids->by_hash, hash, KIND_LABEL)->id;
	if (!id) {
		id = renumbering_thread(ids, thread);
		id_map_fill(&ids->by_hash, id_map_find(&ids->by_hash, hash, KIND_LABEL),
			    (IdSlot){ hash, KIND_LABEL, id });
		ids->label_count++;
	}
	return ids->labels[thread] = id;
}

/*
 * Images with equal facts share an id. That cannot mix up their names, since each frame refers to
 * its own function.
 */
static uint32_t image_id(Renumbering *ids, uint32_t index)
{
	if (ids->images[index])
		return ids->images[index];
	const ImageInfo *info = &ids->tables->images[index];
	const uint64_t numbers[] = { info->kind,  info->identity.kind, info->machine,
				     info->mtime, info->size,	       info->embedded_offset,
				     info->start, info->end,	       info->holds_runtime };
	uint64_t hash = XXH3_64bits_withSeed(numbers, sizeof numbers, hash_text(0, info->path));
	hash = XXH3_64bits_withSeed(info->identity.bytes, info->identity.size, hash);
	hash = XXH3_64bits_withSeed(info->segments, info->segment_count * sizeof(Segment), hash);
	IdSlot *slot = id_map_find(&ids->by_hash, hash, KIND_IMAGE);
	uint32_t id = slot->id;
	if (!id) {
		g_autoptr(Image) image = image_new(info, NULL, NULL);
		id = catalog_image_id(ids->catalog, image);
		id_map_fill(&ids->by_hash, slot, (IdSlot){ hash, KIND_IMAGE, id });
	}
	return ids->images[index] = id;
}

static uint32_t function_id(Renumbering *ids, uint32_t image, const Function *function)
{
	uint32_t id =
		function_ids_intern(ids->function_ids, ids->packer, image_id(ids, image), function);
	ids->last_function = MAX(ids->last_function, id);
	return id;
}

FrameKey renumbering_key(Renumbering *ids, uint32_t index)
{
	const StoredFrame *frame = &ids->tables->frames[index];
	Function function = ids->tables->functions[frame->function].function;
	uint32_t id;
	if (frame->function != NO_FUNCTION) {
		uint32_t *known = &ids->functions[frame->function];
		id = *known = *known ?: function_id(ids, frame->image, &function);
	} else {
		function = frame->image ? (Function){ .unnamed = frame->unnamed }
					: (Function){ .size = 1, .name = DAMAGED_NAME };
		id = function_id(ids, frame->image, &function);
	}
	return (FrameKey){ ((uint64_t)frame->offset - function.start) << 1 | frame->is_return, id };
}

uint32_t renumbering_frame(Renumbering *ids, FrameKey key)
{
	IdSlot *slot = id_map_find(&ids->frame_numbers, key.place, key.function);
	if (slot->id)
		return slot->id;
	FreshFrame fresh = { key.place, key.function, ids->frames.codes->len + ids->fresh->len };
	g_array_append_val(ids->fresh, fresh);
	id_map_fill(&ids->frame_numbers, slot, (IdSlot){ key.place, key.function, fresh.number });
	return fresh.number;
}

static uint64_t by_function(const void *frame)
{
	return ((const FreshFrame *)frame)->function;
}

const FrameCodes *renumbering_put_frames(Renumbering *ids)
{
	GArray *fresh = ids->fresh;
	if (!fresh->len)
		return &ids->frames;
	radix_sort(fresh->data, fresh->len, sizeof(FreshFrame), (SortKey *[]){ by_function }, 1);
	Columns out = { 0 };
	frame_codes_begin(&ids->frames, &out, fresh->len, 0);
	for (size_t i = 0; i < fresh->len; i++) {
		FreshFrame frame = g_array_index(fresh, FreshFrame, i);
		frame_codes_define(&ids->frames, &out, frame.number, frame.function,
				   frame.place >> 1, frame.place & 1);
	}
	packer_put(ids->packer, CHUNK_FRAMES, NO_SPAN, &out);
	g_free(g_array_steal(fresh, NULL));
	return &ids->frames;
}

bool renumbering_is_full(const Renumbering *ids)
{
	return catalog_is_full(ids->catalog) || ids->label_count > FULL_LABELS ||
	       ids->last_function > FULL_FUNCTIONS || ids->frame_numbers.count > FULL_FRAMES ||
	       ids->packer->unpacked_size > MAX_FILE_SIZE / 4;
}
