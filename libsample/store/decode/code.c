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

/* Returns the id of the function that a step enters. */
static uint32_t take_callee(Decoder *decoder, Cursors *in, uint32_t parent, uint32_t caller,
			    uint8_t step)
{
	/* The root's callees are list 0. The damaged frame is 0 too, but has no list. */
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

/*
 * How many entries are in use. While a segment is decoded, the arrays are longer than that, with
 * room for all that it can add.
 */
typedef struct {
	uint32_t nodes, callers;
} TableLengths;

/* Returns the existing node under which the next stack adds its own. */
static uint32_t take_base(const Decoder *decoder, Cursors *in, TableLengths filled,
			  uint32_t last_leaf)
{
	uint8_t climb = cursor_u8(&in->in[STACK_ANCHORS]);
	if (!climb) {
		uint64_t id = take_split(in, STACK_BASES_LOW);
		return id < filled.callers ? g_array_index(decoder->node_of_caller, uint32_t, id)
					   : 0;
	}
	/* How far the damaged node lies from the root is unknown, so nothing climbs past it. */
	uint32_t node = last_leaf;
	for (; climb && node > ROOT_NODE; climb--)
		node = g_array_index(decoder->nodes, StoredNode, node).parent;
	return node;
}

/* Adds one stack's new nodes under `node`. Returns its leaf, or 0 when it is malformed. */
static uint32_t take_stack(Decoder *decoder, Cursors *in, TableLengths *filled, uint32_t node)
{
	StoredNode *nodes = &g_array_index(decoder->nodes, StoredNode, 0);
	uint16_t *depths = &g_array_index(decoder->depths, uint16_t, 0);
	uint32_t *callers = &g_array_index(decoder->node_of_caller, uint32_t, 0);
	uint16_t depth = depths[node];
	for (uint32_t frame = nodes[node].frame;;) {
		uint8_t step = cursor_u8(&in->in[STACK_STEPS]);
		uint64_t rank = step >> STEP_RANK_SHIFT;
		if (rank == STEP_RANK_FOLLOWS)
			rank = take_number(in, STACK_RANKS);
		uint32_t list =
			2 * take_callee(decoder, in, node, frame, step) + !!(step & STEP_EXACT);
		frame = lists_item(&decoder->frames_of_function, list, rank);
		if (in->in[STACK_STEPS].failed || ++depth > STACK_MAX_DEPTH ||
		    filled->nodes == MAX_NODES)
			return 0;

		nodes[filled->nodes] = (StoredNode){ node, frame };
		node = filled->nodes++;
		depths[node] = depth;
		if (step & STEP_LAST)
			return node;
		callers[filled->callers++] = node;
	}
}

static void set_sizes(Decoder *decoder, TableLengths filled, uint32_t more)
{
	g_array_set_size(decoder->nodes, filled.nodes + more);
	g_array_set_size(decoder->depths, filled.nodes + more);
	g_array_set_size(decoder->node_of_caller, filled.callers + more);
}

bool decode_stacks(Decoder *decoder, Cursors *in)
{
	const uint32_t damaged = 0;
	uint32_t count;
	if (!decoder_open_segment(in, decoder->node_of_stack, &damaged, MAX_NODES, &count,
				  &decoder->callees_frozen) ||
	    !decoder_skip_to(decoder->node_of_caller, &damaged, take_number(in, HEADS), MAX_NODES))
		return false;

	/*
	 * Each node takes one byte of the steps, so make room for all at once. Appending them one
	 * by one would double the time.
	 */
	TableLengths filled = { decoder->nodes->len, decoder->node_of_caller->len };
	set_sizes(decoder, filled,
		  MIN(cursor_left(&in->in[STACK_STEPS]), MAX_NODES - filled.nodes));
	for (uint32_t leaf = ROOT_NODE; count; count--) {
		leaf = take_stack(decoder, in, &filled, take_base(decoder, in, filled, leaf));
		if (!leaf || cursors_failed(in))
			break;
		g_array_append_val(decoder->node_of_stack, leaf);
	}
	set_sizes(decoder, filled, 0);
	return count == 0;
}
