#include "tools/formats/import/folded_import.h"

#include "daemon/collect/named_image.h"
#include "tools/formats/import/folded_reader.h"

#define KERNEL_SUFFIX "_[k]"
#define TRUNCATED_FRAME "[truncated]"

/* An image in which each offset stands for one name. */
typedef struct {
	Image *image;
	GPtrArray *names; /* the image's */
	GHashTable *offsets;
} NameImage;

typedef struct {
	const char *comm;
	Writer *writer;
	NameImage user, kernel;
	Process *process;
	GHashTable *threads; /* by name */
	Frame *frames;
	uint64_t total;
	bool lone; /* some stack was only its first field */
	bool cut;  /* some stack was too deep to keep whole */
} Folded;

static bool find_name(void *source, uint64_t offset, Function *function)
{
	const GPtrArray *names = source;
	*function = (Function){
		.start = offset, .size = 1, .name = names->pdata[offset], .source = NAMES_IMPORTED
	};
	return true;
}

static NameImage name_image_new(const char *path)
{
	static const Namer namer = { find_name, (GDestroyNotify)g_ptr_array_unref, NULL };
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	Image *image =
		named_image_new(&(ImageInfo){ .kind = IMAGE_NAMES, .path = path }, &namer, names);
	return (NameImage){ image, names, g_hash_table_new(g_str_hash, g_str_equal) };
}

static void name_image_clear(NameImage *image)
{
	g_hash_table_unref(image->offsets);
	image_unref(image->image);
}

static Frame frame_named(Folded *folded, char *name)
{
	NameImage *image = &folded->user;
	if (g_str_has_suffix(name, KERNEL_SUFFIX) && !g_str_equal(name, KERNEL_SUFFIX)) {
		name[strlen(name) - strlen(KERNEL_SUFFIX)] = '\0';
		image = &folded->kernel;
	}
	void *offset;
	if (!g_hash_table_lookup_extended(image->offsets, name, NULL, &offset)) {
		offset = GUINT_TO_POINTER(image->names->len);
		name = g_strdup(name);
		g_ptr_array_add(image->names, name);
		g_hash_table_insert(image->offsets, name, offset);
	}
	return (Frame){ image->image, GPOINTER_TO_UINT(offset), false };
}

static Thread *thread_named(Folded *folded, const char *comm)
{
	Thread *thread = g_hash_table_lookup(folded->threads, comm);
	if (!thread) {
		thread = thread_new(&(Thread){ folded->process, UNKNOWN_ID, comm, .cgroup = NULL });
		g_hash_table_insert(folded->threads, (char *)thread->comm, thread);
	}
	return thread;
}

static void add_stack(Folded *folded, const FoldedStack *stack)
{
	char **outermost = stack->frames, **end = stack->frames + stack->depth;
	Sample sample = { .cpu = UNKNOWN_ID,
			  .count = stack->count,
			  .weight = stack->count,
			  .frames = folded->frames };
	sample.thread = thread_named(folded, folded->comm ? folded->comm : *outermost);
	/* A lone name is more likely a function's than a thread's, so it stands for both. */
	folded->lone |= !folded->comm && stack->depth == 1;
	outermost += !folded->comm && stack->depth > 1;
	if (outermost < end && g_str_equal(*outermost, TRUNCATED_FRAME)) {
		sample.cut = CUT_UNKNOWN;
		outermost++;
	}
	while (end > outermost && sample.depth < STACK_MAX_DEPTH)
		folded->frames[sample.depth++] = frame_named(folded, *--end);
	if (end > outermost)
		sample.cut = CUT_TOO_DEEP;
	folded->cut |= end > outermost;
	writer_add(folded->writer, &sample);
}

static void folded_clear(Folded *folded)
{
	writer_free(folded->writer);
	name_image_clear(&folded->user);
	name_image_clear(&folded->kernel);
	g_hash_table_unref(folded->threads);
	process_unref(folded->process);
	g_free(folded->frames);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folded, folded_clear)

bool folded_import(Import *import, GError **error)
{
	const CounterInfo counter = { .name = "samples", .unit = "", .period = 1 };
	g_auto(Folded) folded = {
		.comm = import->options->comm,
		.writer = import_writer_new(import,
					    &(Header){ .counter_count = 1, .counters = &counter }),
		.user = name_image_new("[imported]"),
		.kernel = name_image_new("[kernel]"),
		.process = process_new(&(Process){ .pid = UNKNOWN_ID }),
		.threads = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						 (GDestroyNotify)thread_unref),
		.frames = g_new(Frame, STACK_MAX_DEPTH),
	};

	g_autoptr(FoldedReader) reader = folded_reader_new(import->file);
	GError *failure = NULL;
	bool started = false;
	for (FoldedStack stack; folded_reader_next(reader, &stack, &failure); started = true) {
		folded.total += stack.count;
		if (folded.total > INT64_MAX)
			return import_fail(error, "its counts add up to more than 2^63");
		if (stack.count)
			add_stack(&folded, &stack);
	}
	if (failure) {
		g_propagate_prefixed_error(
			error, failure, "%s",
			started ? "" : "it is neither a perf.data nor folded stacks: ");
		return false;
	}
	if (folded.lone)
		import_note(
			import,
			"The first name of each line was taken for a thread's. If it is a function's, import again with --comm NAME.");
	if (folded.cut)
		import_note(import, "Stacks deeper than %d frames lost their outermost ones.",
			    STACK_MAX_DEPTH);
	return import_close_writer(import, folded.writer, "folded", error);
}
