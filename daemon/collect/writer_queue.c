#include "daemon/collect/writer_queue.h"

#include "daemon/collect/processes/owner_names.h"
#include "daemon/collect/waits/wait_reasons.h"

#include <stdatomic.h>

enum {
	BLOCK_SIZE = 128 << 10,
	MAX_BLOCKS = 48,
	SPARE_BLOCKS = 4,
};

typedef struct {
	size_t used;
	_Alignas(8) char bytes[BLOCK_SIZE];
} Block;

typedef struct {
	WriterQueueCall *function; /* NULL for a sample, followed by its frames and its waker's */
	size_t size;
} Entry;

struct WriterQueue {
	Writer *writer;
	WaitReasons *reasons;
	OwnerNames *owners; /* NULL in a replay, whose samples may be of another host */
	GThread *thread;
	GAsyncQueue *full;
	GAsyncQueue *spare;
	atomic_uint sent; /* blocks that the writer has not finished */
	Block *current;
	GArray *held_losses;
};

static void write_sample(WriterQueue *queue, Sample sample, const Frame *frames)
{
	sample.frames = frames;
	sample.waker_frames = frames + sample.depth;
	if (sample.wait)
		wait_reasons_apply(queue->reasons, &sample);
	if (queue->owners)
		owner_names_give(queue->owners, sample.thread);
	if (queue->owners && sample.waker)
		owner_names_give(queue->owners, sample.waker);
	writer_add(queue->writer, &sample);
}

/* A sample holds one reference for each run of frames in one image. */
static bool starts_run(const Frame *frames, size_t index)
{
	return index == 0 || frames[index].image != frames[index - 1].image;
}

static void write_block(WriterQueue *queue, Block *block)
{
	for (size_t at = 0; at < block->used;) {
		Entry *entry = (Entry *)&block->bytes[at];
		at += entry->size;
		if (entry->function) {
			entry->function(queue->writer, entry + 1);
			continue;
		}
		Sample *sample = (Sample *)(entry + 1);
		Frame *frames = (Frame *)(sample + 1);
		write_sample(queue, *sample, frames);
		thread_unref(sample->thread);
		g_clear_pointer(&sample->waker, thread_unref);
		for (size_t i = 0; i < sample->depth + sample->waker_depth; i++)
			if (starts_run(frames, i))
				image_unref(frames[i].image);
	}
	block->used = 0;
}

/* The queue's own address, sent in place of a block, ends the thread. */
static void *write_blocks(void *data)
{
	WriterQueue *queue = data;
	for (void *block; (block = g_async_queue_pop(queue->full)) != queue; queue->sent--) {
		write_block(queue, block);
		if (g_async_queue_length(queue->spare) < SPARE_BLOCKS)
			g_async_queue_push(queue->spare, block);
		else
			g_free(block);
	}
	return NULL;
}

WriterQueue *writer_queue_new(Writer *writer, bool at_once)
{
	WriterQueue *queue = g_new0(WriterQueue, 1);
	queue->writer = writer;
	queue->reasons = wait_reasons_new();
	queue->full = g_async_queue_new();
	queue->spare = g_async_queue_new_full(g_free);
	queue->held_losses = g_array_new(FALSE, FALSE, sizeof(Loss));
	queue->owners = at_once ? NULL : owner_names_new();
	if (!at_once)
		queue->thread = g_thread_new("tally-writer", write_blocks, queue);
	return queue;
}

static void send_block(WriterQueue *queue)
{
	if (!queue->current || !queue->current->used)
		return;
	if (!queue->thread) {
		write_block(queue, queue->current);
		return;
	}
	queue->sent++;
	g_async_queue_push(queue->full, g_steal_pointer(&queue->current));
}

static void *add_entry(WriterQueue *queue, WriterQueueCall *function, size_t size)
{
	size = sizeof(Entry) + (size + 7) / 8 * 8;
	if (queue->current && queue->current->used + size > BLOCK_SIZE)
		send_block(queue);
	if (!queue->current) {
		queue->current = g_async_queue_try_pop(queue->spare) ?: g_new(Block, 1);
		queue->current->used = 0;
	}
	Entry *entry = (Entry *)&queue->current->bytes[queue->current->used];
	queue->current->used += size;
	*entry = (Entry){ function, size };
	return entry + 1;
}

static void end_entry(WriterQueue *queue)
{
	if (!queue->thread)
		send_block(queue);
}

bool writer_queue_is_full(const WriterQueue *queue)
{
	return queue->sent >= MAX_BLOCKS;
}

static void write_loss(Writer *writer, void *loss)
{
	writer_add_loss(writer, loss);
}

static void add_held_losses(WriterQueue *queue)
{
	for (guint i = 0; i < queue->held_losses->len; i++)
		*(Loss *)add_entry(queue, write_loss, sizeof(Loss)) =
			g_array_index(queue->held_losses, Loss, i);
	g_array_set_size(queue->held_losses, 0);
}

void writer_queue_add_loss(WriterQueue *queue, const Loss *loss)
{
	if (!writer_queue_is_full(queue)) {
		writer_queue_call(queue, write_loss, loss, sizeof *loss);
		return;
	}
	for (guint i = 0; i < queue->held_losses->len; i++) {
		Loss *held = &g_array_index(queue->held_losses, Loss, i);
		if (held->counter == loss->counter && held->reason == loss->reason) {
			held->count += loss->count;
			return;
		}
	}
	g_array_append_vals(queue->held_losses, loss, 1);
}

void writer_queue_add(WriterQueue *queue, const Sample *sample)
{
	if (writer_queue_is_full(queue)) {
		writer_queue_add_loss(queue, &(Loss){ .time = (int64_t)sample->time,
						      .counter = sample->counter,
						      .reason = LOSS_QUEUE,
						      .count = sample->count });
		return;
	}
	size_t depth = sample->depth + sample->waker_depth;
	Sample *copy = add_entry(queue, NULL, sizeof *sample + depth * sizeof(Frame));
	*copy = *sample;
	thread_ref(copy->thread);
	if (copy->waker)
		thread_ref(copy->waker);
	Frame *frames = (Frame *)(copy + 1);
	for (size_t i = 0; i < depth; i++) {
		frames[i] = i < sample->depth ? sample->frames[i]
					      : sample->waker_frames[i - sample->depth];
		if (starts_run(frames, i))
			image_ref(frames[i].image);
	}
	end_entry(queue);
}

void writer_queue_call(WriterQueue *queue, WriterQueueCall *function, const void *data, size_t size)
{
	/* The call may be a flush, which must include the losses that were held back. */
	add_held_losses(queue);
	memcpy(add_entry(queue, function, size), data, size);
	end_entry(queue);
}

static void write_note(Writer *writer, void *note)
{
	writer_add_note(writer, note);
}

void writer_queue_add_note(WriterQueue *queue, const char *note)
{
	writer_queue_call(queue, write_note, note, strlen(note) + 1);
}

typedef struct {
	OwnerNames *owners;
	VitalReading reading;
} QueuedReading;

static void write_vitals(Writer *writer, void *data)
{
	QueuedReading *queued = data;
	queued->reading.host_name = owner_names_of_cgroup(queued->owners, queued->reading.cgroup);
	writer_add_vitals(writer, &queued->reading);
	g_free((char *)queued->reading.cgroup);
}

void writer_queue_add_vitals(WriterQueue *queue, const VitalReading *reading)
{
	if (writer_queue_is_full(queue))
		return;
	QueuedReading queued = { queue->owners, *reading };
	queued.reading.cgroup = g_strdup(reading->cgroup);
	writer_queue_call(queue, write_vitals, &queued, sizeof queued);
}

typedef struct {
	OwnerNames *owners;
	LogEntry entry;
} QueuedEntry;

static void write_entry(Writer *writer, void *data)
{
	QueuedEntry *queued = data;
	Party *parties[] = { &queued->entry.subject, &queued->entry.other };
	for (size_t i = 0; i < G_N_ELEMENTS(parties); i++)
		parties[i]->host_name =
			g_strdup(owner_names_of_cgroup(queued->owners, parties[i]->cgroup));
	writer_add_entry(writer, &queued->entry);
	log_entry_clear(&queued->entry);
}

void writer_queue_add_entry(WriterQueue *queue, const LogEntry *entry)
{
	if (!writer_queue_is_full(queue))
		writer_queue_call(queue, write_entry,
				  &(QueuedEntry){ queue->owners, log_entry_copy(entry) },
				  sizeof(QueuedEntry));
}

void writer_queue_send(WriterQueue *queue)
{
	if (!writer_queue_is_full(queue))
		add_held_losses(queue);
	send_block(queue);
}

void writer_queue_free(WriterQueue *queue)
{
	add_held_losses(queue);
	send_block(queue);
	if (queue->thread) {
		g_async_queue_push(queue->full, queue);
		g_thread_join(queue->thread);
	}
	g_free(queue->current);
	g_async_queue_unref(queue->full);
	g_async_queue_unref(queue->spare);
	g_array_unref(queue->held_losses);
	g_clear_pointer(&queue->owners, owner_names_free);
	wait_reasons_free(queue->reasons);
	g_free(queue);
}
