#include "daemon/collect/code/held_files.h"

#include "daemon/collect/clock.h"

#include <sys/resource.h>

enum {
	MAX_HELD = 256,
	/* Each idle file costs a look at /proc a second. Those beyond this are closed sooner. */
	MAX_IDLE = 64,
};
#define IDLE_AFTER (2 * SECOND)
#define LONGEST_IDLE (60 * SECOND)

typedef struct {
	Binary *binary;
	char *path;
	FileUse use;
	bool lasts;
} Entry;

typedef struct {
	HeldFiles *held; /* only for finishing */
	char *procfs;
	GArray *entries;
	uint64_t ended;
} Check;

struct HeldFiles {
	Binaries *binaries;
	size_t limit;
	bool checking;
	Check *checked; /* a finished check, applied once the samples before it are resolved */
};

HeldFiles *held_files_new(Binaries *binaries)
{
	struct rlimit descriptors = { 0 };
	getrlimit(RLIMIT_NOFILE, &descriptors);
	HeldFiles *held = g_new(HeldFiles, 1);
	*held = (HeldFiles){ binaries, .limit = CLAMP(descriptors.rlim_cur / 4, 1, MAX_HELD) };
	return held;
}

static void clear_entry(void *data)
{
	Entry *entry = data;
	binary_unref(entry->binary);
	g_free(entry->path);
}

static void free_check(Check *check)
{
	g_array_unref(check->entries);
	g_free(check->procfs);
	g_free(check);
}

void held_files_free(HeldFiles *held)
{
	g_clear_pointer(&held->checked, free_check);
	g_free(held);
}

bool held_files_have_room(const HeldFiles *held, size_t being_opened)
{
	return held->binaries->held.length + being_opened < held->limit;
}

static void run_check(void *data)
{
	Check *check = data;
	for (guint i = 0; i < check->entries->len; i++) {
		Entry *entry = &g_array_index(check->entries, Entry, i);
		entry->lasts = file_use_lasts(check->procfs, entry->path, &entry->use);
	}
	check->ended = clock_now();
}

static void finish_check(void *data)
{
	Check *check = data;
	check->held->checking = false;
	check->held->checked = check;
}

static void start_check(HeldFiles *held)
{
	static const JobKind kind = { run_check, finish_check };
	const LoadContext *load_context = held->binaries->load_context;
	Check *check = g_new(Check, 1);
	*check = (Check){ held, g_strdup(load_context->machine->procfs),
			  .entries = g_array_new(false, false, sizeof(Entry)) };
	g_array_set_clear_func(check->entries, clear_entry);
	for (GList *link = held->binaries->held.head; link; link = link->next) {
		Binary *binary = link->data;
		Entry entry = { binary_ref(binary), g_strdup(binary_facts(binary)->info->path),
				.use = *binary_holder(binary) };
		g_array_append_val(check->entries, entry);
	}
	held->checking = true;
	loader_submit(load_context->loader, &kind, check);
}

void held_files_check(HeldFiles *held, uint64_t now)
{
	held_files_advance(held, UINT64_MAX);
	GQueue *queue = &held->binaries->held;
	/*
	 * If the last check is still held up by a stuck process, no mapping is known to last, so
	 * every file is closed.
	 */
	for (Binary *oldest; (oldest = g_queue_peek_head(queue)); binary_close(oldest))
		if (!held->checking &&
		    now < binary_used_at(oldest) +
				    (queue->length > MAX_IDLE ? IDLE_AFTER : LONGEST_IDLE))
			break;
	if (queue->length)
		start_check(held);
}

bool held_files_advance(HeldFiles *held, uint64_t time)
{
	while (held->binaries->held.length > held->limit)
		binary_close(g_queue_peek_head(&held->binaries->held));
	Check *check = held->checked;
	if (!check || time < check->ended)
		return check != NULL;
	for (guint i = 0; i < check->entries->len; i++) {
		const Entry *entry = &g_array_index(check->entries, Entry, i);
		const FileUse *holder = binary_holder(entry->binary);
		if (!entry->lasts && holder && holder->pid == entry->use.pid)
			binary_close(entry->binary);
	}
	g_clear_pointer(&held->checked, free_check);
	return false;
}

void held_files_close_all(HeldFiles *held)
{
	while (held->binaries->held.length)
		binary_close(g_queue_peek_head(&held->binaries->held));
}
