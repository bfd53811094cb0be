/* Listings of source: the parts of files that one function ran in, or whole files. */
#include "tools/cli/progress.h"
#include "tools/profile/symbols.h"
#include "tools/views/annotate/listing_parts.h"

typedef struct {
	Weight *weights;
	uint64_t inlined, total;
} LineSum;

typedef struct {
	const char *path;
	const ProfileImage *image; /* the oldest image with code from this file */
	Listing *listing;	   /* where its lines will go */
	Weight *weights;
	GHashTable *lines;   /* LineSum by number */
	uint32_t start_line; /* of the function that is listed, if it is in this file */
} FileSum;

typedef struct {
	Annotator *annotator;
	Listing *shared;  /* the listing of all files, or NULL to give each its own */
	GPtrArray *files; /* of FileSum */
	GHashTable *by_path;
	LineSum unplaced;	/* on no known line */
	const CallCosts *costs; /* or NULL */
} Sums;

static void file_sum_free(gpointer data)
{
	FileSum *file = data;
	g_hash_table_unref(file->lines);
	g_free(file);
}

static Sums sums_start(Annotator *annotator, Listing *shared)
{
	return (Sums){ annotator, shared, g_ptr_array_new_with_free_func(file_sum_free),
		       .by_path = g_hash_table_new(g_str_hash, g_str_equal) };
}

static void sums_end(Sums *sums)
{
	g_ptr_array_unref(sums->files);
	g_hash_table_unref(sums->by_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sums, sums_end)

static FileSum *file_of(Sums *sums, const Call *call)
{
	const Profile *profile = annotator_profile(sums->annotator);
	const ProfileImage *image = profile_frame_image(profile, call->frame);
	FileSum *file = g_hash_table_lookup(sums->by_path, call->file);
	if (!file) {
		file = g_new(FileSum, 1);
		*file = (FileSum){ .path = call->file,
				   .image = image,
				   .listing = sums->shared ?: listing_new(profile->event_count),
				   .lines = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
		g_autofree Weight *none = g_new0(Weight, profile->event_count);
		listing_sum(file->listing, &file->weights, none);
		g_hash_table_insert(sums->by_path, (gpointer)call->file, file);
		g_ptr_array_add(sums->files, file);
	}
	if (image->info.mtime < file->image->info.mtime)
		file->image = image;
	return file;
}

static LineSum *line_of(FileSum *file, uint32_t number)
{
	LineSum *line = g_hash_table_lookup(file->lines, GUINT_TO_POINTER(number));
	if (!line) {
		line = g_new0(LineSum, 1);
		g_hash_table_insert(file->lines, GUINT_TO_POINTER(number), line);
	}
	return line;
}

static bool is_placed(const Call *call)
{
	return call->file && call->line;
}

/* Whether a deeper inlined call is on the same line, which then has the sample already. */
static bool recurs(const Call *calls, size_t level, size_t count)
{
	for (size_t deeper = level + 1; deeper < count; deeper++)
		if (calls[deeper].file == calls[level].file &&
		    calls[deeper].line == calls[level].line)
			return true;
	return false;
}

static LineSum *add_call(Sums *sums, const Call *call)
{
	LineSum *line = line_of(file_of(sums, call), call->line);
	line->total += sums->costs ? call_costs_of_line(sums->costs, call) : 0;
	return line;
}

static void add_frame(Sums *sums, const HotFrame *frame)
{
	size_t count;
	const Call *calls =
		profile_frame_calls(annotator_profile(sums->annotator), frame->frame, &count);
	for (size_t level = 0; level + 1 < count; level++) {
		/* A function's listing leaves out calls made in other files, as clutter. */
		const Call *call = &calls[level];
		bool matters = !sums->shared || call->file == calls[0].file;
		if (matters && is_placed(call) && !recurs(calls, level, count))
			add_call(sums, call)->inlined += frame->weights[0].value;
	}

	const Call *leaf = &calls[count - 1];
	if (is_placed(leaf)) {
		FileSum *file = file_of(sums, leaf);
		listing_sum(file->listing, &file->weights, frame->weights);
		listing_sum(file->listing, &add_call(sums, leaf)->weights, frame->weights);
	} else if (sums->shared) {
		listing_sum(sums->shared, &sums->unplaced.weights, frame->weights);
		sums->unplaced.total +=
			sums->costs ? call_costs_of_frame(sums->costs, frame->frame) : 0;
	}
	if (sums->shared && is_placed(&calls[0]))
		file_of(sums, &calls[0])->start_line = calls[0].start_line ?: calls[0].line;
}

static int in_order(gconstpointer a, gconstpointer b)
{
	return (a > b) - (a < b);
}

/* The function's own file comes before those that it inlined from. */
static int own_then_hottest(gconstpointer a, gconstpointer b)
{
	const FileSum *left = *(FileSum *const *)a, *right = *(FileSum *const *)b;
	if (!left->start_line != !right->start_line)
		return left->start_line ? -1 : 1;
	return weights_compare(left->weights, right->weights, left->listing->event_count);
}

static void add_lines(FileSum *file, const SourceFile *source, uint64_t first, uint64_t last)
{
	for (uint64_t number = first; number <= last; number++) {
		const LineSum *sum = g_hash_table_lookup(file->lines, GUINT_TO_POINTER(number));
		listing_add(file->listing, (Line){ .kind = LINE_SOURCE,
						   .text = source_file_line(source, number),
						   .weights = sum ? sum->weights : NULL,
						   .inlined = sum ? sum->inlined : 0,
						   .total = sum ? sum->total : 0,
						   .file = file->path,
						   .number = number });
	}
}

/* Lines past the end of the file, as all are when it is missing, are listed only if sampled. */
static void add_file(FileSum *file, Annotator *annotator, uint64_t context)
{
	listing_add(file->listing,
		    (Line){ .kind = LINE_FILE, .text = file->path, .file = file->path });
	const SourceFile *source =
		listing_find_source(file->listing, annotator, file->path, file->image);
	if (file->start_line && source->path)
		line_of(file, file->start_line);

	uint64_t length = source->lines->len, listed = 0;
	g_autoptr(GList) numbers = g_list_sort(g_hash_table_get_keys(file->lines), in_order);
	for (GList *item = numbers; item; item = item->next) {
		uint64_t number = GPOINTER_TO_UINT(item->data);
		bool is_start = number == file->start_line && context != CONTEXT_ALL;
		uint64_t first =
			number > length || is_start ? number : number - MIN(context, number - 1);
		uint64_t last = number > length ? number : MIN(number + context, length);
		/* A gap of one line would take as much room as the line. */
		if (listed && first <= listed + 2 && first <= length)
			first = listed + 1;
		else if (listed && first > listed + 1 && length)
			listing_add(file->listing, (Line){ .kind = LINE_GAP });
		add_lines(file, source, first, last);
		listed = MAX(listed, last);
	}
}

bool listing_add_source(Listing *listing, Annotator *annotator, const HotFunction *function,
			uint32_t context)
{
	g_auto(Sums) sums = sums_start(annotator, listing);
	sums.costs = annotator_costs(annotator, function);
	for (size_t i = 0; i < function->frame_count; i++)
		add_frame(&sums, &function->frames[i]);
	if (sums.files->len == 0)
		return false;
	g_ptr_array_sort(sums.files, own_then_hottest);
	for (guint i = 0; i < sums.files->len; i++)
		add_file(sums.files->pdata[i], annotator, context);
	if (sums.unplaced.weights)
		listing_add(listing, (Line){ .kind = LINE_SOURCE,
					     .text = "(code that belongs to no line)",
					     .weights = sums.unplaced.weights,
					     .total = sums.unplaced.total });
	return true;
}

GPtrArray *listings_of_files(Annotator *annotator, const GPtrArray *functions)
{
	g_auto(Progress) progress = progress_start("Finding source lines");
	g_auto(Sums) sums = sums_start(annotator, NULL);
	for (guint i = 0; i < functions->len; i++) {
		const HotFunction *function = functions->pdata[i];
		for (size_t frame = 0; frame < function->frame_count; frame++)
			add_frame(&sums, &function->frames[frame]);
		progress_update(&progress, i, functions->len);
	}
	g_ptr_array_sort(sums.files, own_then_hottest);

	GPtrArray *listings = g_ptr_array_new_with_free_func((GDestroyNotify)listing_free);
	for (guint i = 0; i < sums.files->len; i++) {
		FileSum *file = sums.files->pdata[i];
		file->listing->weights = file->weights;
		add_file(file, annotator, CONTEXT_ALL);
		g_ptr_array_add(listings, file->listing);
	}
	return listings;
}
