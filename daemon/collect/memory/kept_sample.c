#include "daemon/collect/memory/kept_sample.h"

struct KeptSample {
	WriterQueue *writer_queue;
	bool is_mark;
	Sample sample;	 /* without a thread until it is unwound; it owns its frames */
	GArray *waiting; /* of KeptRow, until then */
};

typedef struct {
	KeptSample *kept;
	KeptRow row;
} Entry;

KeptSample *kept_sample_new(WriterQueue *writer_queue, bool is_mark)
{
	KeptSample *kept = g_atomic_rc_box_new0(KeptSample);
	kept->writer_queue = writer_queue;
	kept->is_mark = is_mark;
	kept->waiting = g_array_new(FALSE, FALSE, sizeof(KeptRow));
	return kept;
}

KeptSample *kept_sample_ref(KeptSample *kept)
{
	return g_atomic_rc_box_acquire(kept);
}

static void clear(void *data)
{
	KeptSample *kept = data;
	for (size_t i = 0; i < kept->sample.depth; i++)
		image_unref(kept->sample.frames[i].image);
	g_free((void *)kept->sample.frames);
	g_clear_pointer(&kept->sample.thread, thread_unref);
	g_clear_pointer(&kept->waiting, g_array_unref);
}

void kept_sample_unref(KeptSample *kept)
{
	g_atomic_rc_box_release_full(kept, clear);
}

static void write_entry(Writer *writer, void *data)
{
	const Entry *entry = data;
	Sample sample = entry->kept->sample;
	sample.time = entry->row.time;
	sample.counter = entry->row.counter;
	sample.count = entry->row.count;
	sample.weight = entry->row.weight;
	writer_add(writer, &sample);
	kept_sample_unref(entry->kept);
}

void kept_sample_add_row(KeptSample *kept, KeptRow row)
{
	if (kept->waiting)
		g_array_append_val(kept->waiting, row);
	else
		writer_queue_call(kept->writer_queue, write_entry,
				  &(Entry){ kept_sample_ref(kept), row }, sizeof(Entry));
}

/*
 * How many frames at the leaf are the preloaded library's. The leaf itself always is, and a single
 * frame between two of the library's is libstdc++'s operator new.
 */
static size_t library_depth(const Frame *frames, size_t depth)
{
	size_t own = 0;
	for (size_t i = 0; i < depth && i <= own + 1; i++)
		if (frames[i].image == frames[0].image)
			own = i + 1;
	return own;
}

static void take_stack(void *context, const Sample *sample)
{
	KeptSample *kept = context;
	size_t skipped = kept->is_mark ? library_depth(sample->frames, sample->depth) : 0;
	Sample *copy = &kept->sample;
	*copy = (Sample){ .thread = thread_ref(sample->thread),
			  .cpu = UNKNOWN_ID,
			  .cut = sample->cut,
			  .depth = sample->depth - skipped };
	copy->frames = g_memdup2(sample->frames + skipped, copy->depth * sizeof(Frame));
	for (size_t i = 0; i < copy->depth; i++)
		image_ref(copy->frames[i].image);

	g_autoptr(GArray) rows = g_steal_pointer(&kept->waiting);
	for (guint i = 0; i < rows->len; i++)
		kept_sample_add_row(kept, g_array_index(rows, KeptRow, i));
	kept_sample_unref(kept);
}

SampleSink kept_sample_sink(KeptSample *kept)
{
	return (SampleSink){ take_stack, kept_sample_ref(kept) };
}
