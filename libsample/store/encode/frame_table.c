#include "libsample/store/encode/frame_table.h"

#include "libsample/store/encode/function_ids.h"
#include "libsample/store/encode/id_map.h"
#include "libsample/store/format/radix.h"

enum {
	FULL_FRAMES = 180000,
	/* Generated code that nothing ever names must not make every flush slow. */
	MAX_UNNAMED = 16384,
};

/* A frame that waits for its function. */
typedef struct {
	uint64_t address; /* the offset to look up */
	uint64_t start;	  /* of its function */
	uint32_t image;
	uint32_t number;
	uint32_t uses;
	uint32_t function;
	uint32_t stored_function; /* what the file says so far */
	bool is_return;
	bool wrapped;	   /* a return address at offset 0 has no call before it */
	bool may_be_named; /* it has no name now, but may get one later */
} PendingFrame;

struct FrameTable {
	Catalog *catalog;
	FunctionIds *functions;
	IdMap numbers;
	FrameCodes frames;
	GArray *fresh;	 /* PendingFrame: the numbers after those of `frames` */
	GArray *unnamed; /* PendingFrame: those whose names may come later */

	/*
	 * The previous stack, outermost frame first. The next one usually has the same outer
	 * callers.
	 */
	size_t last_depth;
	Frame *last_frames;
	uint32_t *last_numbers;
};

FrameTable *frame_table_new(Catalog *catalog)
{
	FrameTable *table = g_new(FrameTable, 1);
	*table = (FrameTable){
		.catalog = catalog,
		.functions = function_ids_new(),
		.numbers = id_map_start(),
		.frames = frame_codes_start(),
		.fresh = g_array_new(false, false, sizeof(PendingFrame)),
		.unnamed = g_array_new(false, false, sizeof(PendingFrame)),
		.last_frames = g_new(Frame, STACK_MAX_DEPTH),
		.last_numbers = g_new(uint32_t, STACK_MAX_DEPTH),
	};
	return table;
}

void frame_table_free(FrameTable *table)
{
	function_ids_free(table->functions);
	id_map_clear(&table->numbers);
	frame_codes_clear(&table->frames);
	g_array_unref(table->fresh);
	g_array_unref(table->unnamed);
	g_free(table->last_frames);
	g_free(table->last_numbers);
	g_free(table);
}

static uint32_t add_frame(FrameTable *table, IdSlot *slot, IdSlot entry, const Frame *frame)
{
	entry.id = table->frames.codes->len + table->fresh->len;
	id_map_fill(&table->numbers, slot, entry);
	PendingFrame pending = {
		.address = frame->offset - (frame->is_return && frame->offset),
		.image = entry.minor,
		.number = entry.id,
		.is_return = frame->is_return,
		.wrapped = frame->is_return && !frame->offset,
	};
	g_array_append_val(table->fresh, pending);
	return entry.id;
}

static uint64_t key_of(const Frame *frame)
{
	return (uint64_t)frame->offset << 1 | frame->is_return;
}

/* Numbers the frames of the last stack from `first` on. */
static void look_up(FrameTable *table, size_t first)
{
	const Frame *frames = table->last_frames;
	uint32_t *numbers = table->last_numbers;
	/* A first pass finds the images, and has all the slots fetched from memory at once. */
	uint32_t image_id = 0;
	for (size_t i = first; i < table->last_depth; i++) {
		if (i == first || frames[i].image != frames[i - 1].image)
			image_id = catalog_image_id(table->catalog, frames[i].image);
		numbers[i] = image_id;
		id_map_prefetch(&table->numbers, key_of(&frames[i]), image_id);
	}

	uint32_t first_fresh = table->frames.codes->len;
	for (size_t i = first; i < table->last_depth; i++) {
		IdSlot wanted = { key_of(&frames[i]), numbers[i], 0 };
		IdSlot *slot = id_map_find(&table->numbers, wanted.major, wanted.minor);
		numbers[i] = slot->id ?: add_frame(table, slot, wanted, &frames[i]);
		if (numbers[i] >= first_fresh)
			g_array_index(table->fresh, PendingFrame, numbers[i] - first_fresh).uses++;
	}
}

void frame_table_number(FrameTable *table, const Frame *frames, size_t depth, uint32_t *numbers)
{
	size_t shared = 0, most = MIN(depth, table->last_depth);
	while (shared < most &&
	       memcmp(&frames[depth - 1 - shared], &table->last_frames[shared], sizeof(Frame)) == 0)
		shared++;
	for (size_t i = shared; i < depth; i++)
		table->last_frames[i] = frames[depth - 1 - i];
	table->last_depth = depth;
	look_up(table, shared);
	memcpy(numbers, table->last_numbers, depth * sizeof *numbers);
}

static uint64_t by_address(const void *frame)
{
	return ((const PendingFrame *)frame)->address;
}

static uint64_t by_image(const void *frame)
{
	return ((const PendingFrame *)frame)->image;
}

/* Within a function the busiest come first, as low ranks cost fewer bits. */
static uint64_t by_function(const void *element)
{
	const PendingFrame *frame = element;
	return (uint64_t)frame->function << 32 | ~frame->uses;
}

static void find_in_image(FrameTable *table, Packer *packer, const WriterOptions *options,
			  PendingFrame *frames, size_t count)
{
	g_autofree uint64_t *addresses = g_new(uint64_t, count);
	g_autofree Function *functions = g_new0(Function, count);
	for (size_t i = 0; i < count; i++)
		addresses[i] = frames[i].address;
	Image *image = catalog_image(table->catalog, frames->image);
	if (image && options->find_functions)
		options->find_functions(image, addresses, count, functions, options->data);

	for (size_t i = 0; i < count; i++) {
		PendingFrame *frame = &frames[i];
		Function *function = &functions[i];
		bool found = !frame->wrapped && frame->address >= function->start &&
			     frame->address - function->start < function->size;
		if (!found)
			*function = (Function){ .unnamed = function->unnamed };
		frame->may_be_named = function->unnamed == UNNAMED_FILE_SLOW ||
				      (!found && image && image->info.kind == IMAGE_JIT);
		bool as_before = i && function->start == function[-1].start &&
				 function->size == function[-1].size &&
				 function->name == function[-1].name &&
				 function->unnamed == function[-1].unnamed;
		frame->start = function->start;
		frame->function = as_before ? frame[-1].function
					    : function_ids_intern(table->functions, packer,
								  frame->image, function);
	}
}

static void find_functions(FrameTable *table, Packer *packer, const WriterOptions *options,
			   GArray *pending)
{
	radix_sort(pending->data, pending->len, sizeof(PendingFrame),
		   (SortKey *[]){ by_address, by_image }, 2);
	PendingFrame *frames = (PendingFrame *)pending->data;
	for (size_t start = 0, end = 0; start < pending->len; start = end) {
		while (end < pending->len && frames[end].image == frames[start].image)
			end++;
		find_in_image(table, packer, options, frames + start, end - start);
	}
}

/*
 * Writes the frames whose function has changed, and returns how many. Only those that may still get
 * a name stay in `unnamed`.
 */
static size_t put_late_names(FrameTable *table, Columns *out)
{
	PendingFrame *frames = (PendingFrame *)table->unnamed->data;
	size_t kept = 0, changed = 0;
	for (size_t i = 0; i < table->unnamed->len; i++) {
		if (!catalog_image(table->catalog, frames[i].image))
			continue;
		if (frames[i].function != frames[i].stored_function) {
			put_number(out, FRAME_LATE_NAMES,
				   frame_code(&table->frames, frames[i].number)->id);
			put_number(out, FRAME_LATE_NAMES, frames[i].function);
			frames[i].stored_function = frames[i].function;
			changed++;
		}
		if (frames[i].may_be_named)
			frames[kept++] = frames[i];
	}
	g_array_set_size(table->unnamed, kept);
	return changed;
}

static void put_fresh(FrameTable *table, Columns *out)
{
	radix_sort(table->fresh->data, table->fresh->len, sizeof(PendingFrame),
		   (SortKey *[]){ by_function }, 1);
	for (size_t i = 0; i < table->fresh->len; i++) {
		PendingFrame *frame = &g_array_index(table->fresh, PendingFrame, i);
		uint64_t offset = frame->address + (frame->is_return && !frame->wrapped);
		frame_codes_define(&table->frames, out, frame->number, frame->function,
				   offset - frame->start, frame->is_return);
		frame->stored_function = frame->function;
		if (frame->may_be_named && table->unnamed->len < MAX_UNNAMED)
			g_array_append_val(table->unnamed, *frame);
	}
}

void frame_table_put(FrameTable *table, Packer *packer, const WriterOptions *options)
{
	table->last_depth = 0; /* its images may now be released */
	find_functions(table, packer, options, table->unnamed);
	find_functions(table, packer, options, table->fresh);
	function_ids_put(table->functions, packer);

	g_auto(Columns) out = { 0 };
	size_t late_count = put_late_names(table, &out);
	if (!table->fresh->len && !late_count)
		return;
	frame_codes_begin(&table->frames, &out, table->fresh->len, late_count);
	put_fresh(table, &out);
	packer_put(packer, CHUNK_FRAMES, NO_SPAN, &out);
	g_array_set_size(table->fresh, 0);
}

const FrameCodes *frame_table_codes(const FrameTable *table)
{
	return &table->frames;
}

bool frame_table_is_full(const FrameTable *table)
{
	return table->frames.codes->len > FULL_FRAMES;
}
