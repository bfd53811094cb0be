#include "daemon/collect/outlet.h"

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
	OutletCall *function; /* NULL for a sample, which its frames and its waker's follow */
	size_t size;
} Entry;

struct Outlet {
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

static void write_sample(Outlet *outlet, Sample sample, const Frame *frames)
{
	sample.frames = frames;
	sample.waker_frames = frames + sample.depth;
	if (sample.wait)
		wait_reasons_apply(outlet->reasons, &sample);
	if (outlet->owners)
		owner_names_give(outlet->owners, sample.thread);
	if (outlet->owners && sample.waker)
		owner_names_give(outlet->owners, sample.waker);
	writer_add(outlet->writer, &sample);
}

/* A sample holds one reference for each run of frames in one image. */
static bool starts_run(const Frame *frames, size_t index)
{
	return index == 0 || frames[index].image != frames[index - 1].image;
}

static void write_block(Outlet *outlet, Block *block)
{
	for (size_t at = 0; at < block->used;) {
		Entry *entry = (Entry *)&block->bytes[at];
		at += entry->size;
		if (entry->function) {
			entry->function(outlet->writer, entry + 1);
			continue;
		}
		Sample *sample = (Sample *)(entry + 1);
		Frame *frames = (Frame *)(sample + 1);
		write_sample(outlet, *sample, frames);
		thread_unref(sample->thread);
		g_clear_pointer(&sample->waker, thread_unref);
		for (size_t i = 0; i < sample->depth + sample->waker_depth; i++)
			if (starts_run(frames, i))
				image_unref(frames[i].image);
	}
	block->used = 0;
}

/* The outlet itself, in place of a block, ends the thread. */
static void *write_blocks(void *data)
{
	Outlet *outlet = data;
	for (void *block; (block = g_async_queue_pop(outlet->full)) != outlet; outlet->sent--) {
		write_block(outlet, block);
		if (g_async_queue_length(outlet->spare) < SPARE_BLOCKS)
			g_async_queue_push(outlet->spare, block);
		else
			g_free(block);
	}
	return NULL;
}

Outlet *outlet_new(Writer *writer, bool at_once)
{
	Outlet *outlet = g_new0(Outlet, 1);
	outlet->writer = writer;
	outlet->reasons = wait_reasons_new();
	outlet->full = g_async_queue_new();
	outlet->spare = g_async_queue_new_full(g_free);
	outlet->held_losses = g_array_new(FALSE, FALSE, sizeof(Loss));
	outlet->owners = at_once ? NULL : owner_names_new();
	if (!at_once)
		outlet->thread = g_thread_new("tally-writer", write_blocks, outlet);
	return outlet;
}

static void send_block(Outlet *outlet)
{
	if (!outlet->current || !outlet->current->used)
		return;
	if (!outlet->thread) {
		write_block(outlet, outlet->current);
		return;
	}
	outlet->sent++;
	g_async_queue_push(outlet->full, g_steal_pointer(&outlet->current));
}

static void *add_entry(Outlet *outlet, OutletCall *function, size_t size)
{
	size = sizeof(Entry) + (size + 7) / 8 * 8;
	if (outlet->current && outlet->current->used + size > BLOCK_SIZE)
		send_block(outlet);
	if (!outlet->current) {
		outlet->current = g_async_queue_try_pop(outlet->spare) ?: g_new(Block, 1);
		outlet->current->used = 0;
	}
	Entry *entry = (Entry *)&outlet->current->bytes[outlet->current->used];
	outlet->current->used += size;
	*entry = (Entry){ function, size };
	return entry + 1;
}

static void end_entry(Outlet *outlet)
{
	if (!outlet->thread)
		send_block(outlet);
}

bool outlet_is_full(const Outlet *outlet)
{
	return outlet->sent >= MAX_BLOCKS;
}

static void write_loss(Writer *writer, void *loss)
{
	writer_add_loss(writer, loss);
}

static void add_held_losses(Outlet *outlet)
{
	for (guint i = 0; i < outlet->held_losses->len; i++)
		*(Loss *)add_entry(outlet, write_loss, sizeof(Loss)) =
			g_array_index(outlet->held_losses, Loss, i);
	g_array_set_size(outlet->held_losses, 0);
}

void outlet_add_loss(Outlet *outlet, const Loss *loss)
{
	if (!outlet_is_full(outlet)) {
		outlet_call(outlet, write_loss, loss, sizeof *loss);
		return;
	}
	for (guint i = 0; i < outlet->held_losses->len; i++) {
		Loss *held = &g_array_index(outlet->held_losses, Loss, i);
		if (held->counter == loss->counter && held->reason == loss->reason) {
			held->count += loss->count;
			return;
		}
	}
	g_array_append_vals(outlet->held_losses, loss, 1);
}

void outlet_add(Outlet *outlet, const Sample *sample)
{
	if (outlet_is_full(outlet)) {
		outlet_add_loss(outlet, &(Loss){ .time = (int64_t)sample->time,
						 .counter = sample->counter,
						 .reason = LOSS_QUEUE,
						 .count = sample->count });
		return;
	}
	size_t depth = sample->depth + sample->waker_depth;
	Sample *copy = add_entry(outlet, NULL, sizeof *sample + depth * sizeof(Frame));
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
	end_entry(outlet);
}

void outlet_call(Outlet *outlet, OutletCall *function, const void *data, size_t size)
{
	/* The call may be a flush, which must count them. */
	add_held_losses(outlet);
	memcpy(add_entry(outlet, function, size), data, size);
	end_entry(outlet);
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

void outlet_add_vitals(Outlet *outlet, const VitalReading *reading)
{
	if (outlet_is_full(outlet))
		return;
	QueuedReading queued = { outlet->owners, *reading };
	queued.reading.cgroup = g_strdup(reading->cgroup);
	outlet_call(outlet, write_vitals, &queued, sizeof queued);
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

void outlet_add_entry(Outlet *outlet, const LogEntry *entry)
{
	if (!outlet_is_full(outlet))
		outlet_call(outlet, write_entry,
			    &(QueuedEntry){ outlet->owners, log_entry_copy(entry) },
			    sizeof(QueuedEntry));
}

void outlet_send(Outlet *outlet)
{
	if (!outlet_is_full(outlet))
		add_held_losses(outlet);
	send_block(outlet);
}

void outlet_free(Outlet *outlet)
{
	add_held_losses(outlet);
	send_block(outlet);
	if (outlet->thread) {
		g_async_queue_push(outlet->full, outlet);
		g_thread_join(outlet->thread);
	}
	g_free(outlet->current);
	g_async_queue_unref(outlet->full);
	g_async_queue_unref(outlet->spare);
	g_array_unref(outlet->held_losses);
	g_clear_pointer(&outlet->owners, owner_names_free);
	wait_reasons_free(outlet->reasons);
	g_free(outlet);
}
