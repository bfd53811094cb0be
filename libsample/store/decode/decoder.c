#include "libsample/store/decode/decoder.h"

#define TABLE(Type, ...)                                                                      \
	g_array_append_vals(g_array_new(false, false, sizeof(Type)), (Type[]){ __VA_ARGS__ }, \
			    sizeof((Type[]){ __VA_ARGS__ }) / sizeof(Type))

Decoder *decoder_new(const Header *header, TimeRange range)
{
	Decoder *decoder = g_new(Decoder, 1);
	*decoder = (Decoder){
		.header = header,
		.range = range,
		.images = TABLE(ImageInfo, { .kind = IMAGE_NAMES, .path = DAMAGED_NAME }),
		.processes =
			TABLE(StoredProcess, { .pid = UNKNOWN_ID, .executable = DAMAGED_NAME }),
		.threads = TABLE(StoredThread, { .tid = UNKNOWN_ID, .comm = DAMAGED_NAME }),
		.functions = TABLE(StoredFunction, { .function.name = DAMAGED_NAME }),
		.frames = TABLE(StoredFrame, { 0 }),
		.nodes = TABLE(StoredNode, { .parent = ROOT_NODE }, { .parent = ROOT_NODE }),
		/* With room, so that the pointers of an empty table are not NULL. */
		.facts = g_array_sized_new(false, false, sizeof(Fact), 1),
		.notes = g_array_sized_new(false, false, sizeof(const char *), 1),
		.intervals = g_array_sized_new(false, false, sizeof(TimeRange), 1),
		.losses = g_array_sized_new(false, false, sizeof(Loss), 1),
		.gaps = g_array_sized_new(false, false, sizeof(Gap), 1),
		.subjects = TABLE(VitalSubject, { 0 }),
		.readings = g_array_new(false, false, sizeof(VitalReading)),
		.entries = g_array_new(false, false, sizeof(LogEntry)),
		.node_of_caller = TABLE(uint32_t, ROOT_NODE),
		.node_of_stack = TABLE(uint32_t, ROOT_NODE),
		.depths = TABLE(uint16_t, 1, 0),
		.frames_of_function = lists_start(),
		.callees_of_frame = lists_start(),
	};
	return decoder;
}

void decoder_free(Decoder *decoder)
{
	GArray *arrays[] = {
		decoder->images,	decoder->processes, decoder->threads,
		decoder->functions,	decoder->frames,    decoder->nodes,
		decoder->facts,		decoder->notes,	    decoder->intervals,
		decoder->losses,	decoder->depths,    decoder->node_of_caller,
		decoder->node_of_stack, decoder->gaps,	    decoder->subjects,
		decoder->readings,	decoder->entries,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_array_unref(arrays[i]);
	lists_clear(&decoder->frames_of_function);
	lists_clear(&decoder->callees_of_frame);
	g_free(decoder);
}

Tables decoder_tables(const Decoder *decoder)
{
	return (Tables){
		.images = (const ImageInfo *)decoder->images->data,
		.processes = (const StoredProcess *)decoder->processes->data,
		.threads = (const StoredThread *)decoder->threads->data,
		.functions = (const StoredFunction *)decoder->functions->data,
		.frames = (const StoredFrame *)decoder->frames->data,
		.nodes = (const StoredNode *)decoder->nodes->data,
		.facts = (const Fact *)decoder->facts->data,
		.notes = (const char *const *)decoder->notes->data,
		.intervals = (const TimeRange *)decoder->intervals->data,
		.losses = (const Loss *)decoder->losses->data,
		.gaps = (const Gap *)decoder->gaps->data,
		.image_count = decoder->images->len,
		.process_count = decoder->processes->len,
		.thread_count = decoder->threads->len,
		.function_count = decoder->functions->len,
		.frame_count = decoder->frames->len,
		.node_count = decoder->nodes->len,
		.fact_count = decoder->facts->len,
		.note_count = decoder->notes->len,
		.interval_count = decoder->intervals->len,
		.loss_count = decoder->losses->len,
		.gap_count = decoder->gaps->len,
	};
}

bool decoder_skip_to(GArray *table, const void *damaged, uint64_t id, uint32_t limit)
{
	if (id < table->len || id > limit)
		return false;
	while (table->len < id)
		g_array_append_vals(table, damaged, 1);
	return true;
}

bool decoder_open_segment(Cursors *in, GArray *table, const void *damaged, uint32_t limit,
			  uint32_t *count, bool *gap)
{
	uint64_t first = take_number(in, HEADS);
	uint64_t asked = take_number(in, HEADS);
	if (gap && first != table->len)
		*gap = true;
	*count = asked;
	return first <= limit && asked <= limit - first &&
	       decoder_skip_to(table, damaged, first, limit);
}
