#include "daemon/collect/clock.h"
#include "daemon/collect/code/binary_parts.h"
#include "libsample/image/identity.h"

#include <fcntl.h>
#include <unistd.h>

/* How long after a failed open its rules, and its names, are tried again. */
#define RULES_RETRY SECOND
#define NAMES_RETRY (10 * SECOND)

Binary *binary_ref(Binary *binary)
{
	return g_rc_box_acquire(binary);
}

static void drop_image(Binary *binary)
{
	budget_remove(binary->binaries->load_context->budget, &binary->names_item);
	g_clear_pointer(&binary->image, image_unref);
	binary->names_failed_at = 0;
}

/* The queue `held` has a reference to each open binary, so only a replay closes a file here. */
static void clear_binary(void *data)
{
	Binary *binary = data;
	if (g_hash_table_lookup(binary->binaries->by_stamp, &binary->facts) == binary)
		g_hash_table_remove(binary->binaries->by_stamp, &binary->facts);
	budget_remove(binary->binaries->load_context->budget, &binary->indexes);
	drop_image(binary);
	rule_pages_clear(&binary->pages);
	binary_file_free(binary->file);
	g_free(binary->facts.interpreter);
}

void binary_unref(Binary *binary)
{
	g_rc_box_release_full(binary, clear_binary);
}

/* A queue has a reference to each binary in it. The caller has another. */
static void set_queued(Binary *binary, GQueue *queue, GList *link, bool queued)
{
	if (queued && !link->data) {
		link->data = binary_ref(binary);
		g_queue_push_tail_link(queue, link);
	} else if (!queued && link->data) {
		g_queue_unlink(queue, link);
		binary_unref(g_steal_pointer(&link->data));
	}
}

void binary_note_file(Binary *binary, const FileUse *use)
{
	bool held = binary_file_is_held(binary->file);
	if (held && !binary->held_link.data && !binary->work.close) {
		binary->holder = *use;
		binary->used_at = clock_now();
	}
	set_queued(binary, &binary->binaries->held, &binary->held_link,
		   held && !binary->work.close);
	size_t bytes = binary_file_memory(binary->file);
	if (bytes && !binary->work.drop_indexes)
		budget_set(binary->binaries->load_context->budget, &binary->indexes, bytes);
}

/* Adds the requested names to the next job. The caller must hold a reference to `binary`. */
static void promise_names(Binary *binary)
{
	if (!binary->asking_link.data)
		return;
	found_names_promise(binary->names);
	binary->work.name = true;
	set_queued(binary, &binary->binaries->asking, &binary->asking_link, false);
}

void binaries_find_names(Binaries *binaries)
{
	/* Evictions would queue behind all these jobs, so each gets its share of the budget. */
	size_t share = binaries->load_context->budget->limit / MAX(binaries->asking.length, 1);
	while (binaries->asking.length) {
		Binary *binary = binary_ref(g_queue_peek_head(&binaries->asking));
		binary->work.most_growth = share;
		promise_names(binary);
		binary_start_job(binary);
		binary_unref(binary);
	}
}

static void evict_indexes(void *data)
{
	Binary *binary = binary_ref(data);
	budget_remove(binary->binaries->load_context->budget, &binary->indexes);
	binary->work.drop_indexes = true;
	binary_start_job(binary);
	binary_unref(binary);
}

/* The writer keeps the image, and so the names, for as long as it needs them. */
static void evict_names(void *data)
{
	Binary *binary = binary_ref(data);
	promise_names(binary);
	binary_start_job(binary);
	if (!binary->work.name)
		drop_image(binary);
	binary_unref(binary);
}

static guint hash_facts(const void *facts)
{
	return g_int64_hash(&((const BinaryFacts *)facts)->stamp.inode);
}

/* A build-id alone is never enough, since anyone can copy one. */
static gboolean facts_equal(const void *left, const void *right)
{
	const BinaryFacts *a = left, *b = right;
	return file_stamp_equal(&a->stamp, &b->stamp) &&
	       a->info->embedded_offset == b->info->embedded_offset &&
	       identity_equal(&a->info->identity, &b->info->identity) &&
	       strcmp(a->info->path, b->info->path) == 0;
}

static void close_elf(void *elf)
{
	elf_file_unref(elf);
}

Binary *binaries_add(Binaries *binaries, ElfFile *elf, Interpreter *interpreter,
		     const FileStamp *stamp, const FileUse *use)
{
	if (!binaries->by_stamp)
		binaries->by_stamp = g_hash_table_new(hash_facts, facts_equal);
	BinaryFacts facts = { .stamp = stamp ? *stamp : (FileStamp){ 0 },
			      .info = elf_file_info(elf),
			      .interpreter = interpreter };
	Binary *binary = stamp ? g_hash_table_lookup(binaries->by_stamp, &facts) : NULL;
	if (binary) {
		binary_offer(binary_ref(binary), fcntl(elf_file_fd(elf), F_DUPFD_CLOEXEC, 0), use);
		loader_call(binaries->load_context->loader, close_elf, elf);
		g_free(interpreter);
		return binary;
	}
	binary = g_rc_box_new(Binary);
	*binary = (Binary){ .facts = facts,
			    .binaries = binaries,
			    .file = binary_file_new(elf, stamp, interpreter != NULL),
			    .indexes = { evict_indexes, binary },
			    .pages = { binaries->load_context->budget },
			    .names_item = { evict_names, binary },
			    .use = *use,
			    .checked_at = stamp ? 0 : UINT64_MAX };
	binary->facts.id = ++binaries->last_id;
	binary->facts.info = binary_file_info(binary->file);
	if (stamp)
		g_hash_table_insert(binaries->by_stamp, &binary->facts, binary);
	binary_note_file(binary, use);
	return binary;
}

void binaries_clear(Binaries *binaries)
{
	g_clear_pointer(&binaries->by_stamp, g_hash_table_unref);
}

const BinaryFacts *binary_facts(const Binary *binary)
{
	return &binary->facts;
}

static void close_descriptor(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

void binary_offer(Binary *binary, int fd, const FileUse *use)
{
	binary->use = *use;
	if (binary->busy_since || binary->held_link.data) {
		/* Even closing a file can wait for its server. */
		loader_call(binary->binaries->load_context->loader, close_descriptor,
			    GINT_TO_POINTER(fd));
		return;
	}
	binary_file_hold(binary->file, fd);
	binary->failed_at = 0;
	binary_note_file(binary, use);
}

const FileUse *binary_holder(const Binary *binary)
{
	return binary->held_link.data ? &binary->holder : NULL;
}

uint64_t binary_used_at(const Binary *binary)
{
	return binary->used_at;
}

void binary_close(Binary *binary)
{
	binary_ref(binary);
	promise_names(binary);
	binary->work.close = true;
	set_queued(binary, &binary->binaries->held, &binary->held_link, false);
	binary_start_job(binary);
	binary_unref(binary);
}

bool binary_check(Binary *binary)
{
	if (!binary->held_link.data || binary->was_written)
		return false;
	binary->work.check = true;
	binary_start_job(binary);
	return true;
}

uint64_t binary_checked_at(const Binary *binary)
{
	return binary->was_written ? 0 : binary->checked_at;
}

bool binary_is_late(const Binary *binary)
{
	return binary->busy_since && clock_now() > binary->busy_since + LOADING_DEADLINE;
}

Image *binary_image(Binary *binary, uint64_t now)
{
	const LoadContext *load_context = binary->binaries->load_context;
	binary->used_at = MAX(binary->used_at, now);
	GList *link = &binary->held_link;
	if (link->data && link->next) {
		g_queue_unlink(&binary->binaries->held, link);
		g_queue_push_tail_link(&binary->binaries->held, link);
	}
	/* Frames that went without names while it would not open get another chance. */
	if (binary->names_failed_at && now > binary->names_failed_at + NAMES_RETRY)
		evict_names(binary);
	if (!binary->image) {
		binary->image = found_names_image_new(binary->facts.info, load_context->demand,
						      &binary->names);
		budget_set(load_context->budget, &binary->names_item,
			   found_names_memory(binary->names));
	}
	budget_touch(load_context->budget, &binary->names_item);
	return binary->image;
}

bool binary_ask(Binary *binary, const Frame *frames, size_t count)
{
	if (!found_names_ask(binary->names, frames, count))
		return false;
	set_queued(binary, &binary->binaries->asking, &binary->asking_link, true);
	return true;
}

const RulePage *binary_rules(Binary *binary, uint64_t number, CutReason *cut)
{
	const RulePage *page = rule_pages_find(&binary->pages, number);
	if (page)
		return page;
	if (binary_is_late(binary))
		*cut = CUT_FILE_SLOW;
	else if (binary->failed_at && clock_now() < binary->failed_at + RULES_RETRY)
		*cut = CUT_FILE_UNREADABLE;
	else
		rule_pages_want(&binary->pages, number);
	return NULL;
}

void binary_take_hot_rules(Binary *binary, RulePageVisitor *visit, void *context)
{
	rule_pages_take_offered(&binary->pages, visit, context);
}

void binary_start_loading(Binary *binary, const FileUse *use)
{
	binary->use = *use;
	/*
	 * Names are normally looked up when the writer asks. A closed file may be out of reach by
	 * then, so its names are looked up now.
	 */
	if (!binary->held_link.data && binary->facts.stamp.inode)
		promise_names(binary);
	binary_start_job(binary);
}
