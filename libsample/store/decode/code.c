/* Decodes the code that was sampled: functions, the frames in them, and stacks of frames. */
#include "libsample/store/decode/decoder.h"

static void take_extras(Cursors *in, Function *function)
{
	uint64_t extras = take_number_or(in, FUNCTION_EXTRAS, 0);
	function->unnamed = extras >> 1 < UNNAMED_REASON_COUNT ? extras >> 1 : UNNAMED_UNKNOWN;
	function->file = extras & 1 ? take_string(in, FUNCTION_FILES, MAX_TEXT_LENGTH) : NULL;
	function->first_line = extras & 1 ? take_number(in, FUNCTION_LINES) : 0;
}

bool decode_functions(Decoder *decoder, Cursors *in)
{
	StoredFunction entry = g_array_index(decoder->functions, StoredFunction, 0);
	uint32_t count;
	if (!decoder_open_segment(in, decoder->functions, &entry, MAX_FUNCTIONS, &count, NULL))
		return false;
	for (uint64_t end = 0; count--;) {
		uint64_t kind = take_number(in, FUNCTION_KINDS);
		if (kind & 1) {
			entry.image = known_id(decoder->images, take_number(in, FUNCTION_KINDS));
			end = 0;
		}
		entry.function.source = kind >> 1 < MAX_NAME_SOURCES ? kind >> 1 : NAMES_NONE;
		entry.function.start = end + take_signed(in, FUNCTION_GAPS);
		entry.function.size = take_number(in, FUNCTION_SIZES);
		entry.function.name = take_string(in, FUNCTION_NAMES, MAX_NAME_LENGTH);
		take_extras(in, &entry.function);
		if (cursors_failed(in))
			return false;
		end = entry.function.start + entry.function.size;
		g_array_append_val(decoder->functions, entry);
	}
	return true;
}

static const StoredFunction *function_at(const Decoder *decoder, uint64_t id)
{
	return &g_array_index(decoder->functions, StoredFunction, known_id(decoder->functions, id));
}

static void take_late_name(Decoder *decoder, Cursors *in)
{
	uint32_t id = known_id(decoder->frames, take_number(in, FRAME_LATE_NAMES));
	uint64_t function = take_number(in, FRAME_LATE_NAMES);
	StoredFrame *frame = &g_array_index(decoder->frames, StoredFrame, id);
	const StoredFunction *entry = function_at(decoder, function);
	if (frame->image && frame->image == entry->image) {
		frame->function = entry->function.size ? function : NO_FUNCTION;
		frame->unnamed = entry->function.unnamed;
	}
}

bool decode_frames(Decoder *decoder, Cursors *in)
{
	uint32_t count;
	if (!decoder_open_segment(in, decoder->frames, &(StoredFrame){ 0 }, MAX_FRAMES, &count,
				  &decoder->frames_frozen))
		return false;
	uint64_t late_count = take_number(in, HEADS);

	for (uint64_t function = 0; count--;) {
		uint64_t kind = take_number(in, FRAME_FUNCTIONS);
		uint64_t offset = take_number(in, FRAME_OFFSETS);
		function += kind >> 1;
		if (cursors_failed(in) || function >= MAX_FUNCTIONS)
			return false;
		const StoredFunction *entry = function_at(decoder, function);
		StoredFrame frame = {
			.offset = entry->function.start + offset,
			.is_return = kind & 1,
			.image = entry->image,
			.unnamed = entry->function.unnamed,
			.function = entry->function.size ? function : NO_FUNCTION,
		};
		if (!decoder->frames_frozen)
			lists_append(&decoder->frames_of_function, 2 * function + !frame.is_return,
				     decoder->frames->len);
		/* Without its function, an offset from that function's start means nothing. */
		if (!frame.image && !frame.function)
			frame = (StoredFrame){ 0 };
		g_array_append_val(decoder->frames, frame);
	}
	for (; late_count && !cursors_failed(in); late_count--)
		take_late_name(decoder, in);
	return !cursors_failed(in);
}

static uint32_t node_of(const GArray *nodes_by_id, uint64_t id)
{
	return id < nodes_by_id->len ? g_array_index(nodes_by_id, uint32_t, id) : 0;
}

static uint32_t take_base(const Decoder *decoder, Cursors *in, uint32_t last_leaf)
{
	uint8_t climb = cursor_u8(&in->in[STACK_ANCHORS]);
	if (!climb)
		return node_of(decoder->node_of_caller, take_split(in, STACK_BASES_LOW));
	/* How far the damaged node lies from the root is unknown, so nothing climbs past it. */
	uint32_t node = last_leaf;
	for (; climb && node > ROOT_NODE; climb--)
		node = g_array_index(decoder->nodes, StoredNode, node).parent;
	return node;
}

static uint32_t take_callee(Decoder *decoder, Cursors *in, uint32_t parent, uint8_t step)
{
	uint32_t caller = g_array_index(decoder->nodes, StoredNode, parent).frame;
	/* The root has list 0, and the damaged frame has none. */
	bool caller_known = caller || parent == ROOT_NODE;
	if (!(step & STEP_NEW_CALLEE)) {
		uint64_t rank = step & STEP_OTHER_CALLEE ? take_number(in, STACK_CALLEE_RANKS) : 0;
		return caller_known ? lists_item(&decoder->callees_of_frame, caller, rank) : 0;
	}
	uint64_t function = take_number(in, STACK_NEW_CALLEES);
	if (function >= MAX_FUNCTIONS)
		function = 0;
	if (!caller_known)
		decoder->callees_frozen = true;
	if (!decoder->callees_frozen)
		lists_append(&decoder->callees_of_frame, caller, function);
	return function;
}

/* Returns its leaf node, or 0 when it is malformed. */
static uint32_t take_stack(Decoder *decoder, Cursors *in, uint32_t node)
{
	uint16_t depth = g_array_index(decoder->depths, uint16_t, node);
	for (;;) {
		uint8_t step = cursor_u8(&in->in[STACK_STEPS]);
		uint64_t rank = step >> STEP_RANK_SHIFT;
		if (rank == STEP_RANK_FOLLOWS)
			rank = take_number(in, STACK_RANKS);
		uint32_t list = 2 * take_callee(decoder, in, node, step) + !!(step & STEP_EXACT);
		StoredNode entry = { node, lists_item(&decoder->frames_of_function, list, rank) };
		node = decoder->nodes->len;
		if (in->in[STACK_STEPS].failed || ++depth > STACK_MAX_DEPTH || node == MAX_NODES)
			return 0;

		g_array_append_val(decoder->nodes, entry);
		g_array_append_val(decoder->depths, depth);
		if (step & STEP_LAST)
			return node;
		g_array_append_val(decoder->node_of_caller, node);
	}
}

bool decode_stacks(Decoder *decoder, Cursors *in)
{
	const uint32_t damaged = 0;
	uint32_t count;
	if (!decoder_open_segment(in, decoder->node_of_stack, &damaged, MAX_NODES, &count,
				  &decoder->callees_frozen) ||
	    !decoder_skip_to(decoder->node_of_caller, &damaged, take_number(in, HEADS), MAX_NODES))
		return false;
	for (uint32_t leaf = ROOT_NODE; count--;) {
		leaf = take_stack(decoder, in, take_base(decoder, in, leaf));
		if (!leaf || cursors_failed(in))
			return false;
		g_array_append_val(decoder->node_of_stack, leaf);
	}
	return true;
}
