#include "daemon/collect/binary.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/named_image.h"
#include "daemon/unwind/compiler.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
	RULE_CACHE_BYTES = 8 << 20
};

/* What the loader's thread works on. It has one job at a time, which holds a reference. */
typedef struct {
	ElfFile *file;
	RuleCompiler *compiler;
	Binary *binary; /* NULL once that is freed */
} Source;

typedef struct {
	Binary *binary;
	uint64_t number;
	RulePage *rules; /* NULL until it is compiled, and till then it is in `wanted` */
	GList link;
} Page;

struct Binary {
	Source *source;
	Image *image;
	struct statx status;
	GHashTable *pages; /* by number */
	GQueue wanted;
	bool compiling;
};

typedef struct {
	Source *source;
	RuleCache *cache;
	size_t count;
	struct {
		uint64_t number;
		RulePage *rules;
	} pages[];
} CompileJob;

static struct statx status_of(const ElfFile *file)
{
	struct statx status = { 0 };
	if (elf_file_fd(file) >= 0)
		statx(elf_file_fd(file), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		      STATX_SIZE | STATX_MTIME | STATX_CTIME, &status);
	return status;
}

static uint64_t nanoseconds(struct statx_timestamp time)
{
	return (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

Binary *binary_new(ElfFile *file)
{
	Binary *binary = g_new0(Binary, 1);
	binary->source = g_atomic_rc_box_new0(Source);
	*binary->source = (Source){ .file = file, .binary = binary };
	binary->image = named_image_of_file(file);
	binary->status = status_of(file);
	binary->pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return binary;
}

static void clear_source(void *data)
{
	Source *source = data;
	g_clear_pointer(&source->compiler, rule_compiler_free);
	elf_file_unref(source->file);
}

static void release_source(void *source)
{
	g_atomic_rc_box_release_full(source, clear_source);
}

static void drop_rules(RuleCache *cache, Page *page)
{
	g_queue_unlink(&cache->pages, &page->link);
	cache->bytes -= page->rules->size;
	g_free(page->rules);
}

void binary_free(Binary *binary, RuleCache *cache)
{
	GHashTableIter pages;
	g_hash_table_iter_init(&pages, binary->pages);
	for (void *page; g_hash_table_iter_next(&pages, NULL, &page);)
		if (((Page *)page)->rules)
			drop_rules(cache, page);
	g_hash_table_unref(binary->pages);
	image_unref(binary->image);
	binary->source->binary = NULL;
	/* Even closing a file can wait for its server. */
	loader_call(cache->loader, release_source, binary->source);
	g_free(binary);
}

Image *binary_image(const Binary *binary)
{
	return binary->image;
}

bool binary_has_changed(const Binary *binary)
{
	struct statx now = status_of(binary->source->file);
	return now.stx_size != binary->status.stx_size ||
	       nanoseconds(now.stx_mtime) != nanoseconds(binary->status.stx_mtime) ||
	       nanoseconds(now.stx_ctime) != nanoseconds(binary->status.stx_ctime);
}

uint64_t binary_written_at(const Binary *binary)
{
	/* Its owner can set the first to anything, and renaming it moves the second. */
	uint64_t written =
		MIN(nanoseconds(binary->status.stx_mtime), nanoseconds(binary->status.stx_ctime));
	return clock_monotonic_of(CLOCK_REALTIME, written);
}

static void run_compile(void *data)
{
	CompileJob *job = data;
	Source *source = job->source;
	if (!source->compiler)
		source->compiler = rule_compiler_new(source->file);
	for (size_t i = 0; i < job->count; i++)
		job->pages[i].rules = rule_compiler_compile(source->compiler, job->pages[i].number);
}

static void make_room(RuleCache *cache)
{
	while (cache->bytes > RULE_CACHE_BYTES) {
		Page *oldest = g_queue_peek_head(&cache->pages);
		drop_rules(cache, oldest);
		g_hash_table_remove(oldest->binary->pages, GSIZE_TO_POINTER(oldest->number));
	}
}

static void compile_wanted(Binary *binary, RuleCache *cache);

static void finish_compile(void *data)
{
	g_autofree CompileJob *job = data;
	Binary *binary = job->source->binary;
	release_source(job->source);
	make_room(job->cache);
	for (size_t i = 0; i < job->count; i++) {
		if (!binary) {
			g_free(job->pages[i].rules);
			continue;
		}
		Page *page = g_queue_pop_head_link(&binary->wanted)->data;
		page->rules = job->pages[i].rules;
		g_queue_push_tail_link(&job->cache->pages, &page->link);
		job->cache->bytes += page->rules->size;
	}
	if (binary) {
		binary->compiling = false;
		compile_wanted(binary, job->cache);
	}
}

/* One job at a time, so that a file whose server is dead holds up only one thread. */
static void compile_wanted(Binary *binary, RuleCache *cache)
{
	static const JobKind kind = { run_compile, finish_compile };
	if (binary->compiling || binary->wanted.length == 0)
		return;
	binary->compiling = true;
	CompileJob *job = g_malloc(sizeof *job + binary->wanted.length * sizeof job->pages[0]);
	*job = (CompileJob){ g_atomic_rc_box_acquire(binary->source), cache, 0 };
	for (GList *link = binary->wanted.head; link; link = link->next)
		job->pages[job->count++].number = ((Page *)link->data)->number;
	loader_submit(cache->loader, &kind, job);
}

const RulePage *binary_rules(Binary *binary, RuleCache *cache, uint64_t number)
{
	Page *page = g_hash_table_lookup(binary->pages, GSIZE_TO_POINTER(number));
	if (!page) {
		page = g_new(Page, 1);
		*page = (Page){ .binary = binary, .number = number, .link.data = page };
		g_hash_table_insert(binary->pages, GSIZE_TO_POINTER(number), page);
		g_queue_push_tail_link(&binary->wanted, &page->link);
		compile_wanted(binary, cache);
	}
	return page->rules;
}
