/* What a loader does with a binary's file, and how the drain thread takes its results. */
#include "daemon/collect/clock.h"
#include "daemon/collect/code/binary_parts.h"

enum {
	MOST_UNASKED_BYTES = 8 << 20
};

typedef struct {
	Binary *binary; /* only for finishing */
	BinaryFile *file;
	char *procfs, *cache;
	FileUse use;
	BinaryWork work;
	FoundNames *names;
	Image *image; /* keeps `names` alive */
	GArray *numbers;
	size_t spare_room;
	GArray *pages; /* of NumberedPage */
	uint64_t started;
	UnnamedReason failure;
} BinaryJob;

static void run_job(void *data)
{
	BinaryJob *job = data;
	job->started = clock_now();
	if (job->numbers || job->work.name || job->work.check)
		job->failure = binary_file_open(job->file, job->procfs, &job->use);
	if (job->numbers && !job->failure)
		binary_file_get_rules(
			job->file, &job->use,
			&(RuleRequest){ job->procfs, job->cache, job->numbers, job->spare_room },
			job->pages);
	size_t before = binary_file_memory(job->file), most = job->work.most_growth;
	if (job->work.name)
		binary_file_find_names(job->file, job->failure, job->names);
	job->work.drop_indexes |= most && binary_file_memory(job->file) > before + most;
	if (job->work.close || job->failure)
		binary_file_close(job->file);
	if (job->work.drop_indexes)
		binary_file_drop_indexes(job->file);
}

static void take_pages(const BinaryJob *job)
{
	RulePages *pages = &job->binary->pages;
	const NumberedPage *got = (const NumberedPage *)job->pages->data;
	for (guint i = 0; i < job->numbers->len; i++)
		rule_pages_put(pages, g_array_index(job->numbers, uint64_t, i),
			       job->failure ? NULL : got[i].rules);
	for (guint i = job->numbers->len; i < job->pages->len; i++)
		rule_pages_offer(pages, got[i].number, got[i].rules);
	job->binary->has_had_rules |= !job->failure;
}

static void finish_job(void *data)
{
	g_autofree BinaryJob *job = data;
	Binary *binary = job->binary;
	binary->busy_since = 0;
	binary->was_written = binary_file_was_written(binary->file);
	if (job->numbers || job->work.name || job->work.check) {
		binary->failed_at = job->failure ? job->started : 0;
		binary->checked_at = job->failure ? binary->checked_at : job->started;
	}
	if (job->numbers)
		take_pages(job);
	if (job->image && job->image == binary->image) {
		budget_set(binary->binaries->load_context->budget, &binary->names_item,
			   found_names_memory(binary->names));
		if (job->failure && !binary->names_failed_at)
			binary->names_failed_at = job->started;
	}
	binary_note_file(binary, &job->use);
	binary_start_job(binary);
	g_clear_pointer(&job->image, image_unref);
	g_clear_pointer(&job->numbers, g_array_unref);
	g_array_unref(job->pages);
	g_free(job->cache);
	g_free(job->procfs);
	binary_unref(binary);
}

/*
 * The bytes allowed for pages that nothing has asked for. They must not evict pages that are
 * needed, and other binaries may be loading too.
 */
static size_t spare_room(const Budget *budget)
{
	return MIN((budget->limit - MIN(budget->used, budget->limit)) / 4, MOST_UNASKED_BYTES);
}

void binary_start_job(Binary *binary)
{
	static const JobKind kind = { run_job, finish_job };
	BinaryWork work = binary->work;
	if (binary->busy_since ||
	    !(binary->pages.wanted || work.name || work.check || work.close || work.drop_indexes))
		return;
	const LoadContext *load_context = binary->binaries->load_context;
	BinaryJob *job = g_new(BinaryJob, 1);
	*job = (BinaryJob){ .binary = binary_ref(binary),
			    .file = binary->file,
			    .procfs = g_strdup(load_context->machine->procfs),
			    .cache = g_strdup(load_context->machine->cache),
			    .use = binary->use,
			    .work = work,
			    .names = binary->names,
			    .image = work.name ? image_ref(binary->image) : NULL,
			    .numbers = g_steal_pointer(&binary->pages.wanted),
			    .spare_room =
				    binary->has_had_rules ? 0 : spare_room(load_context->budget),
			    .pages = g_array_new(false, false, sizeof(NumberedPage)) };
	binary->work = (BinaryWork){ 0 };
	binary->busy_since = clock_now();
	loader_submit_on(load_context->loader, binary->facts.stamp.device, &kind, job);
}
