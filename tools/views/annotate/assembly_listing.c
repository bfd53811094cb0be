/* Listings of a function's instructions, with or without their source lines between them. */
#include "tools/profile/symbols.h"
#include "tools/views/annotate/listing_parts.h"
#include "tools/views/annotate/targets.h"

enum {
	MAX_FUNCTION_MIB = 4
};

typedef struct {
	Listing *listing;
	Annotator *annotator;
	Profile *profile;
	const HotFunction *hot;
	const Function *range;
	const ProfileImage *image;
	DebugImage *debug;
	uint64_t address; /* of the function's start */

	SourceFrame place;   /* the source line that was listed last */
	GHashTable *sources; /* SourceFile by path, once it has had its warnings */
} Lister;

static GArray *read_instructions(Lister *lister, Syntax syntax, GError **error)
{
	const Function *range = lister->range;
	ImageKind kind = lister->image->info.kind;
	const char *problem = NULL;
	if (kind == IMAGE_JIT || kind == IMAGE_ANONYMOUS)
		problem = "the code was generated at run time, and a session keeps no code";
	else if (kind == IMAGE_NAMES)
		problem = "these samples have names but no addresses";
	else if (range->size == 0)
		problem = "the extent of this function is not known";
	else if (range->size > (uint64_t)MAX_FUNCTION_MIB << 20)
		problem = "the function is larger than 4 MiB";
	if (problem) {
		g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, problem);
		return NULL;
	}
	const ElfFile *binary = debug_image_binary(lister->debug, error);
	if (!binary)
		return NULL;
	g_autoptr(GBytes) code = debug_image_code(lister->debug, range->start, range->size, error);
	if (!code)
		return NULL;
	debug_image_address(lister->debug, range->start, &lister->address);
	return disassemble(elf_file_info(binary)->machine, syntax, code, lister->address, error);
}

/* Bytes from the function's start. A return address counts as the last byte of its call. */
static uint64_t distance_of(const Lister *lister, const HotFrame *hot)
{
	const ProfileFrame *frame = &lister->profile->frames[hot->frame];
	uint64_t distance = frame->offset - lister->range->start;
	return distance - (frame->is_return && distance);
}

typedef struct {
	Weight *weights; /* NULL without samples */
	uint64_t total;
} InstructionSum;

static uint64_t total_of(const Lister *lister, const HotFrame *hot)
{
	const CallCosts *costs = annotator_costs(lister->annotator, lister->hot);
	return costs ? call_costs_of_frame(costs, hot->frame) : 0;
}

static InstructionSum *weigh(Lister *lister, const GArray *instructions)
{
	InstructionSum *sums = g_new0(InstructionSum, instructions->len);
	guint at = 0;
	for (size_t i = 0; i < lister->hot->frame_count; i++) {
		const HotFrame *frame = &lister->hot->frames[i];
		uint64_t address = lister->address + distance_of(lister, frame);
		while (at > 0 && g_array_index(instructions, Instruction, at).address > address)
			at--;
		while (at + 1 < instructions->len &&
		       g_array_index(instructions, Instruction, at + 1).address <= address)
			at++;
		listing_sum(lister->listing, &sums[at].weights, frame->weights);
		sums[at].total += total_of(lister, frame);
	}
	return sums;
}

/* Gives, for each instruction, whether it is within `context` of one with samples. */
static bool *near_samples(const InstructionSum *sums, guint count, uint64_t context)
{
	bool *near = g_new0(bool, count);
	for (uint64_t i = 0, marked = 0; i < count; i++) {
		if (!sums[i].weights)
			continue;
		uint64_t first = i - MIN(i, context);
		/* A gap of one instruction would take as much room as the instruction. */
		for (marked = first <= marked + 1 ? marked : first;
		     marked < MIN(i + context + 1, count);)
			near[marked++] = true;
	}
	return near;
}

static SourceFrame locate(const Lister *lister, uint64_t address)
{
	const SourceFrame *frames;
	uint64_t offset = lister->range->start + (address - lister->address);
	return debug_image_locate(lister->debug, offset, &frames) ? frames[0] : (SourceFrame){ 0 };
}

static void add_source_line(Lister *lister, SourceFrame place)
{
	if (!place.file || !place.line ||
	    (place.file == lister->place.file && place.line == lister->place.line))
		return;
	Line line = { .kind = LINE_FILE, .text = place.file, .file = place.file };
	if (place.file != lister->place.file)
		listing_add(lister->listing, line);
	const SourceFile *source = g_hash_table_lookup(lister->sources, place.file);
	if (!source) {
		source = listing_find_source(lister->listing, lister->annotator, place.file,
					     lister->image);
		g_hash_table_insert(lister->sources, (gpointer)place.file, (gpointer)source);
	}
	line.kind = LINE_SOURCE;
	line.text = source_file_line(source, place.line);
	line.number = place.line;
	listing_add(lister->listing, line);
	lister->place = place;
}

static void add_instruction(Lister *lister, Targets *targets, const Instruction *instruction,
			    InstructionSum sum, bool with_source)
{
	SourceFrame place = locate(lister, instruction->address);
	if (with_source)
		add_source_line(lister, place);
	g_autofree char *target = targets_name(targets, instruction);
	g_autofree char *text = target && *target
					? g_strdup_printf("%s <%s>", instruction->text, target)
					: g_strdup(instruction->text);
	bool stays = instruction->flow == FLOW_JUMP && instruction->target &&
		     targets_is_inside(targets, instruction->target);
	listing_add(lister->listing, (Line){ .kind = LINE_INSTRUCTION,
					     .text = text,
					     .weights = sum.weights,
					     .total = sum.total,
					     .file = place.file,
					     .number = place.line,
					     .address = instruction->address,
					     .size = instruction->size,
					     .flow = instruction->flow,
					     .target = stays ? instruction->target : 0 });
}

static void add_instructions(Lister *lister, const GArray *instructions,
			     const ListingOptions *options)
{
	const char *name = profile_function_name(lister->profile, lister->hot->function);
	g_autoptr(Targets) targets =
		targets_new(lister->debug, lister->range, name, lister->address);
	g_autofree InstructionSum *sums = weigh(lister, instructions);
	g_autofree bool *shown = near_samples(sums, instructions->len, options->assembly_context);
	for (guint i = 0; i < instructions->len; i++) {
		if (shown[i]) {
			add_instruction(lister, targets,
					&g_array_index(instructions, Instruction, i), sums[i],
					options->source);
		} else if (i == 0 || shown[i - 1]) {
			listing_add(lister->listing, (Line){ .kind = LINE_GAP });
			lister->place.line = 0;
		}
	}
}

static void add_bare_addresses(Lister *lister, bool with_source)
{
	for (size_t i = 0; i < lister->hot->frame_count; i++) {
		const HotFrame *frame = &lister->hot->frames[i];
		uint64_t address = lister->address + distance_of(lister, frame);
		SourceFrame place = locate(lister, address);
		if (with_source)
			add_source_line(lister, place);
		listing_add(lister->listing, (Line){ .kind = LINE_INSTRUCTION,
						     .weights = frame->weights,
						     .total = total_of(lister, frame),
						     .file = place.file,
						     .number = place.line,
						     .address = address });
	}
}

void listing_add_assembly(Listing *listing, Annotator *annotator, const HotFunction *function,
			  const ListingOptions *options)
{
	Profile *profile = annotator_profile(annotator);
	if (!profile_debug_info(profile)) {
		listing_warn(listing, "No assembly: the server holds no machine code.");
		return;
	}
	const ProfileFunction *recorded = &profile->functions[function->function];
	const ProfileImage *image = &profile->images[recorded->image];
	g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
	Lister lister = { .listing = listing,
			  .annotator = annotator,
			  .profile = profile,
			  .hot = function,
			  .range = &recorded->range,
			  .image = image,
			  .debug = debug_info_image(profile_debug_info(profile), &image->info),
			  .address = profile_image_address(image, recorded->range.start),
			  .sources = sources };

	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) instructions = read_instructions(&lister, options->syntax, &error);
	if (instructions) {
		add_instructions(&lister, instructions, options);
		return;
	}
	g_auto(GStrv) sentences = g_strsplit(error->message, "\n", 2);
	listing_warn(listing, "No assembly: %s.", sentences[0]);
	if (sentences[1])
		listing_warn(listing, "%s", sentences[1]);
	if (image->info.kind != IMAGE_NAMES)
		add_bare_addresses(&lister, options->source);
}
