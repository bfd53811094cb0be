/* Ids count from 1: a mapping's is its image's index plus one, and a location's its frame's. */
#include "tools/formats/export/pprof.h"

#include "tools/formats/export/frame_graph.h"
#include "tools/formats/export/main_image.h"
#include "tools/formats/export/pprof_stream.h"
#include "tools/profile/counters.h"
#include "tools/profile/notes.h"

enum {
	MAX_LABELS = 6
};

typedef struct {
	Profile *profile;
	PprofStream *stream;
	GHashTable *functions; /* ids by symbol and file: in pprof, a function has one file */
	bool *located;	       /* for each frame, and then "[truncated]" */
	bool *has_lines;       /* for each image */
} Pprof;

static int64_t string(Pprof *pprof, const char *text)
{
	return pprof_stream_string(pprof->stream, text);
}

static Pprof__ValueType value_type(Pprof *pprof, const char *type, const char *unit)
{
	Pprof__ValueType result = PPROF__VALUE_TYPE__INIT;
	result.type = string(pprof, type);
	result.unit = string(pprof, unit);
	return result;
}

static Pprof__ValueType event_type(Pprof *pprof, const ProfileEvent *event)
{
	/* The names that pprof's users and its own flags know. */
	static const char *const names[][2] = { { "cpu-clock", "cpu" },
						{ ALLOC_EVENT, "alloc_space" },
						{ LIVE_EVENT, "inuse_space" } };
	const char *name = event->name;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		name = g_str_equal(name, names[i][0]) ? names[i][1] : name;
	return value_type(pprof, name,
			  g_str_equal(event->unit, "ns") ? "nanoseconds"
			  : event_is_bytes(event)	 ? "bytes"
							 : "count");
}

/* CPU time gets the types of Go's own profiles, which its compiler and `pprof -proto` ask for. */
static void put_header(Pprof *pprof)
{
	const Profile *profile = pprof->profile;
	for (uint32_t i = 0; i < profile->event_count; i++) {
		g_autofree char *name = g_strconcat(profile->events[i].name, "-samples", NULL);
		Pprof__ValueType samples = value_type(pprof, i ? name : "samples", "count");
		Pprof__ValueType value = event_type(pprof, &profile->events[i]);
		PPROF_PUT(pprof->stream, sample_type, &samples);
		PPROF_PUT(pprof->stream, sample_type, &value);
	}
	Weight total = profile->events[0].total;
	Pprof__ValueType period_type = event_type(pprof, &profile->events[0]);
	Pprof__Profile header = PPROF__PROFILE__INIT;
	header.period_type = &period_type;
	header.period = total.samples ? total.value / total.samples : 0;
	header.default_sample_type = period_type.type;
	header.time_nanos = profile->start;
	header.duration_nanos = profile->end - profile->start;
	pprof_stream_put(pprof->stream, &header);
}

static uint64_t function_id(Pprof *pprof, const Call *call)
{
	int64_t file = string(pprof, call->file);
	/* Pointers are hashed by their low half, so the symbol goes there. */
	void *key = GSIZE_TO_POINTER((uint64_t)file << 32 | call->symbol);
	uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(pprof->functions, key));
	if (id)
		return id;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.id = g_hash_table_size(pprof->functions) + 1;
	function.name = string(pprof, call->name);
	function.system_name =
		call->linkage_name ? string(pprof, call->linkage_name) : function.name;
	function.filename = file;
	function.start_line = call->start_line;
	PPROF_PUT(pprof->stream, function, &function);
	g_hash_table_insert(pprof->functions, key, GSIZE_TO_POINTER(function.id));
	return function.id;
}

static void put_location(Pprof *pprof, Pprof__Location location, const Call *calls, size_t count)
{
	g_autofree Pprof__Line *lines = g_new(Pprof__Line, count);
	g_autofree Pprof__Line **pointers = g_new(Pprof__Line *, count);
	for (size_t i = 0; i < count; i++) {
		pprof__line__init(&lines[i]);
		lines[i].function_id = function_id(pprof, &calls[i]);
		lines[i].line = calls[i].line;
		pointers[count - 1 - i] = &lines[i];
	}
	location.n_line = count;
	location.line = pointers;
	PPROF_PUT(pprof->stream, location, &location);
}

/* The frame after the last is the mark of a truncated stack. */
static uint64_t location_id(Pprof *pprof, uint32_t frame)
{
	Profile *profile = pprof->profile;
	Pprof__Location location = PPROF__LOCATION__INIT;
	location.id = frame + 1;
	if (pprof->located[frame])
		return location.id;
	pprof->located[frame] = true;

	size_t count = 1;
	const Call *calls = &(Call){ .symbol = NO_INDEX, .name = TRUNCATED_NAME };
	if (frame < profile->frame_count) {
		uint32_t image = profile_frame_function(profile, frame)->image;
		calls = profile_frame_calls(profile, frame, &count);
		location.mapping_id = image + 1;
		location.address = profile_frame_address(profile, frame);
		pprof->has_lines[image] |= calls->line != 0;
	}
	put_location(pprof, location, calls, count);
	return location.id;
}

static void add_label(Pprof *pprof, Pprof__Sample *sample, const char *key, const char *text,
		      uint32_t number)
{
	if (!text && number == UNKNOWN_ID)
		return;
	Pprof__Label *label = sample->label[sample->n_label++];
	pprof__label__init(label);
	label->key = string(pprof, key);
	label->str = string(pprof, text);
	label->num = text ? 0 : number;
}

static void put_sample(Pprof *pprof, const ProfileRow *row, GArray *stack)
{
	const Profile *profile = pprof->profile;
	g_array_set_size(stack, 0);
	for (uint32_t node = row->stack; node != NO_INDEX; node = profile->nodes[node].parent)
		g_array_append_vals(
			stack, &(uint64_t){ location_id(pprof, profile->nodes[node].frame) }, 1);
	if (row->cut)
		g_array_append_vals(stack, &(uint64_t){ location_id(pprof, profile->frame_count) },
				    1);

	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	sample.n_location_id = stack->len;
	sample.location_id = (uint64_t *)stack->data;
	sample.n_value = 2 * profile->event_count;
	g_autofree int64_t *values = sample.value = g_new0(int64_t, sample.n_value);
	values[2 * row->event] = row->weight.samples;
	values[2 * row->event + 1] = row->weight.value;

	Pprof__Label labels[MAX_LABELS], *pointers[MAX_LABELS];
	for (size_t i = 0; i < MAX_LABELS; i++)
		pointers[i] = &labels[i];
	sample.label = pointers;
	const ProfileThread *thread = &profile->threads[row->thread];
	const ProfileProcess *process = &profile->processes[thread->process];
	add_label(pprof, &sample, "comm", thread->comm, UNKNOWN_ID);
	add_label(pprof, &sample, "executable", process->executable, UNKNOWN_ID);
	add_label(pprof, &sample, "cgroup", thread->cgroup, UNKNOWN_ID);
	add_label(pprof, &sample, "wait", wait_reason_name(row->wait), UNKNOWN_ID);
	add_label(pprof, &sample, "pid", NULL, process->pid);
	add_label(pprof, &sample, "tid", NULL, thread->tid);
	PPROF_PUT(pprof->stream, sample, &sample);
}

/* Each image lies at its own ELF addresses, as if it had been loaded without moving. */
static void put_mapping(Pprof *pprof, uint32_t index)
{
	const ProfileImage *image = &pprof->profile->images[index];
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	mapping.id = index + 1;
	mapping.memory_limit = INT64_MAX;
	if (image->info.segment_count) {
		const Segment *first = image->info.segments;
		const Segment *last = first + image->info.segment_count - 1;
		mapping.memory_start = first->address;
		mapping.memory_limit = last->address + last->size;
		mapping.file_offset = first->offset;
	}
	mapping.filename = string(pprof, image->info.path);
	if (image->info.identity.kind == IDENTITY_BUILD_ID)
		mapping.build_id = string(pprof, image->build_id);
	mapping.has_functions = true;
	mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames =
		pprof->has_lines[index];
	PPROF_PUT(pprof->stream, mapping, &mapping);
}

/* pprof takes the first mapping for the program's, so the main image goes first. */
static void put_mappings(Pprof *pprof)
{
	uint32_t first = profile_main_image(pprof->profile);
	if (first != NO_INDEX)
		put_mapping(pprof, first);
	for (uint32_t i = 0; i < pprof->profile->image_count; i++)
		if (i != first)
			put_mapping(pprof, i);
}

static void put_notes(Pprof *pprof)
{
	g_autoptr(GPtrArray) notes = profile_notes(pprof->profile);
	for (size_t i = 0; i < notes->len; i++) {
		int64_t note = string(pprof, notes->pdata[i]);
		PPROF_PUT(pprof->stream, comment, note);
	}
}

bool pprof_write(Profile *profile, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	g_autofree bool *located = g_new0(bool, profile->frame_count + 1);
	g_autofree bool *has_lines = g_new0(bool, profile->image_count);
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint64_t));
	Pprof pprof = { profile, pprof_stream_open(out), functions, located, has_lines };
	put_header(&pprof);
	for (uint32_t i = 0; i < profile->row_count; i++)
		put_sample(&pprof, &profile->rows[i], stack);
	put_mappings(&pprof);
	put_notes(&pprof);
	pprof_stream_close(pprof.stream);
	return true;
}
