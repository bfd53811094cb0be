#include "tools/formats/export/callgrind.h"

#include "tools/cli/printable.h"
#include "tools/formats/export/frame_graph.h"

#include <inttypes.h>

#define UNKNOWN "???"

/* Objects, files and functions are numbered apart, and each is spelled out only the first time. */
typedef enum {
	OBJECTS,
	FILES,
	FUNCTIONS,
	NAME_KINDS
} NameKind;

typedef struct {
	Profile *profile;
	FILE *out;
	uint32_t event;
	GHashTable *numbers[NAME_KINDS];
	GHashTable *homes; /* the one file that stands for each symbol, as part of its name */
	uint32_t symbol;   /* that the last cost line was about */
	const char *file;
} Callgrind;

static void put_name(Callgrind *writer, const char *key, NameKind kind, const char *name)
{
	GHashTable *numbers = writer->numbers[kind];
	unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
	if (number) {
		fprintf(writer->out, "%s=(%u)\n", key, number);
		return;
	}
	number = g_hash_table_size(numbers) + 1;
	g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(number));
	g_autofree char *text = text_as_printable(name);
	fprintf(writer->out, "%s=(%u) %s\n", key, number, *g_strchug(text) ? text : UNKNOWN);
}

static const char *file_of(const Call *call)
{
	return call->file ? call->file : UNKNOWN;
}

/* Writes the frame's object, file and function, as a callee if `called`. Gives the file. */
static const char *put_function(Callgrind *writer, uint32_t frame, bool called)
{
	size_t count;
	const Call *call = profile_frame_calls(writer->profile, frame, &count);
	const char *home = g_hash_table_lookup(writer->homes, GUINT_TO_POINTER(call->symbol));
	if (!home) {
		home = file_of(call);
		g_hash_table_insert(writer->homes, GUINT_TO_POINTER(call->symbol), (char *)home);
	}
	put_name(writer, called ? "cob" : "ob", OBJECTS,
		 profile_frame_image(writer->profile, frame)->info.path);
	put_name(writer, called ? "cfi" : "fl", FILES, home);
	put_name(writer, called ? "cfn" : "fn", FUNCTIONS,
		 profile_symbol(writer->profile, call->symbol).label);
	return home;
}

/*
 * Makes the frame's function and file current, and gives its line. Inlined code keeps its own file
 * and line.
 */
static uint32_t move_to(Callgrind *writer, uint32_t frame)
{
	size_t count;
	const Call *calls = profile_frame_calls(writer->profile, frame, &count);
	if (calls->symbol != writer->symbol) {
		fputc('\n', writer->out);
		writer->symbol = calls->symbol;
		writer->file = put_function(writer, frame, false);
	}
	const Call *innermost = &calls[count - 1];
	if (innermost->file && innermost->file != writer->file) {
		writer->file = innermost->file;
		put_name(writer, "fi", FILES, writer->file);
	}
	return innermost->line;
}

static void move_to_truncated(Callgrind *writer)
{
	fputc('\n', writer->out);
	put_name(writer, "ob", OBJECTS, UNKNOWN);
	put_name(writer, "fl", FILES, UNKNOWN);
	put_name(writer, "fn", FUNCTIONS, TRUNCATED_NAME);
	writer->symbol = NO_INDEX;
}

static void put_cost(Callgrind *writer, uint64_t address, uint32_t line, Weight weight)
{
	fprintf(writer->out, "0x%" PRIx64 " %u", address, line);
	for (uint32_t i = 0; i < writer->profile->event_count; i++) {
		Weight cost = i == writer->event ? weight : (Weight){ 0 };
		fprintf(writer->out, " %" PRIu64 " %" PRIu64, cost.value, cost.samples);
	}
	fputc('\n', writer->out);
}

/* Viewers add up the calls to a function for its inclusive cost, so recursive ones cost nothing. */
static void put_call(Callgrind *writer, const CallEdge *edge)
{
	Profile *profile = writer->profile;
	uint64_t address = 0;
	uint32_t line = 0;
	if (edge->caller == NO_INDEX) {
		move_to_truncated(writer);
	} else {
		line = move_to(writer, edge->caller);
		address = profile_frame_address(profile, edge->caller);
	}
	put_function(writer, edge->callee_frame, true);
	size_t count;
	fprintf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", MAX(edge->weight.samples, 1),
		profile_image_address(
			profile_frame_image(profile, edge->callee_frame),
			profile_frame_function(profile, edge->callee_frame)->range.start),
		profile_frame_calls(profile, edge->callee_frame, &count)->start_line);
	put_cost(writer, address, line, edge->entered);
}

static void put_event(Callgrind *writer)
{
	Profile *profile = writer->profile;
	g_autoptr(FrameGraph) graph = frame_graph_new(profile, writer->event);
	for (uint32_t frame = 0; frame < profile->frame_count; frame++) {
		Weight self = graph->self[frame];
		if (self.samples || self.value)
			put_cost(writer, profile_frame_address(profile, frame),
				 move_to(writer, frame), self);
	}
	for (size_t i = 0; i < graph->edges->len; i++)
		put_call(writer, &g_array_index(graph->edges, CallEdge, i));
}

static void put_header(const Profile *profile, FILE *out)
{
	fputs("# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\n", out);
	if (profile->origin.command) {
		g_autofree char *command = text_as_printable(profile->origin.command);
		fprintf(out, "cmd: %s\n", command);
	}
	fputs("positions: instr line\nevents:", out);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const ProfileEvent *event = &profile->events[i];
		g_autofree char *name = g_strcanon(g_strdup(event->name),
						   G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
		fprintf(out, " %s%s %s_samples", name, g_str_equal(event->unit, "ns") ? "_ns" : "",
			name);
	}
	fputs("\nsummary:", out);
	for (uint32_t i = 0; i < profile->event_count; i++)
		fprintf(out, " %" PRIu64 " %" PRIu64, profile->events[i].total.value,
			profile->events[i].total.samples);
	fputc('\n', out);
}

bool callgrind_write(Profile *profile, FILE *out, G_GNUC_UNUSED GError **error)
{
	Callgrind writer = { profile, out, .homes = g_hash_table_new(NULL, NULL),
			     .symbol = NO_INDEX };
	for (NameKind kind = 0; kind < NAME_KINDS; kind++)
		writer.numbers[kind] = g_hash_table_new(g_str_hash, g_str_equal);
	put_header(profile, out);
	for (; writer.event < profile->event_count; writer.event++)
		put_event(&writer);
	for (NameKind kind = 0; kind < NAME_KINDS; kind++)
		g_hash_table_unref(writer.numbers[kind]);
	g_hash_table_unref(writer.homes);
	return true;
}
