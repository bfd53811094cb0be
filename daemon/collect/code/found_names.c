#include "daemon/collect/code/found_names.h"

#include "daemon/collect/named_image.h"
#include "libsample/image/range_index.h"

enum {
	/* After this the frames are stored as UNNAMED_FILE_SLOW, and are asked for again at each
	 * flush. */
	WRITER_PATIENCE_US = 3000000,
	BYTES_PER_ENTRY = 32, /* in a GHashTable that is half full */
};

struct FoundNames {
	NameDemand demand;
	GMutex lock;
	GCond published;
	GHashTable *answers;   /* a Function by offset, or NULL while there is none */
	GHashTable *functions; /* the set of those, each with its name behind it */
	size_t function_bytes;
	int64_t promised_at; /* 0 when no loader is on its way */
};

static guint hash_function(const void *data)
{
	const Function *function = data;
	return g_int64_hash(&function->start) + function->unnamed;
}

static gboolean functions_equal(const void *left, const void *right)
{
	const Function *a = left, *b = right;
	return a->start == b->start && a->size == b->size && a->source == b->source &&
	       a->unnamed == b->unnamed && g_strcmp0(a->name, b->name) == 0;
}

static void free_names(void *data)
{
	FoundNames *names = data;
	g_hash_table_unref(names->answers);
	g_hash_table_unref(names->functions);
	g_cond_clear(&names->published);
	g_mutex_clear(&names->lock);
	g_free(names);
}

static const Function *answer_at(const FoundNames *names, uint64_t offset)
{
	return g_hash_table_lookup(names->answers, GSIZE_TO_POINTER(offset));
}

static bool is_pending(const FoundNames *names, uint64_t offset)
{
	void *answer;
	return g_hash_table_lookup_extended(names->answers, GSIZE_TO_POINTER(offset), NULL,
					    &answer) &&
	       !answer;
}

/* With the lock held. Files that hang were all promised together, so they share one wait. */
static void wait_for_answer(FoundNames *names, uint64_t offset)
{
	while (names->promised_at || is_pending(names, offset)) {
		if (!names->promised_at) {
			names->promised_at = g_get_monotonic_time();
			g_mutex_unlock(&names->lock);
			names->demand.call(names->demand.context);
			g_mutex_lock(&names->lock);
		} else if (!g_cond_wait_until(&names->published, &names->lock,
					      names->promised_at + WRITER_PATIENCE_US)) {
			return;
		}
	}
}

static bool find(void *source, uint64_t offset, Function *function)
{
	FoundNames *names = source;
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	wait_for_answer(names, offset);
	const Function *answer = answer_at(names, offset);
	*function = answer ? *answer : (Function){ .unnamed = UNNAMED_FILE_SLOW };
	return function->size > 0;
}

Image *found_names_image_new(const ImageInfo *info, NameDemand demand, FoundNames **made)
{
	static const Namer namer = { .find = find, .release = free_names };
	FoundNames *names = *made = g_new0(FoundNames, 1);
	names->demand = demand;
	g_mutex_init(&names->lock);
	g_cond_init(&names->published);
	names->answers = g_hash_table_new(NULL, NULL);
	names->functions = g_hash_table_new_full(hash_function, functions_equal, g_free, NULL);
	return named_image_new(info, &namer, names);
}

bool found_names_ask(FoundNames *names, const Frame *frames, size_t count)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	bool any = false;
	for (size_t i = 0; i < count; i++) {
		uint64_t offset = frames[i].offset - (frames[i].is_return && frames[i].offset);
		if (!g_hash_table_contains(names->answers, GSIZE_TO_POINTER(offset))) {
			g_hash_table_insert(names->answers, GSIZE_TO_POINTER(offset), NULL);
			any = true;
		}
	}
	return any;
}

void found_names_promise(FoundNames *names)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	if (!names->promised_at)
		names->promised_at = g_get_monotonic_time();
}

GArray *found_names_offsets(FoundNames *names, bool all)
{
	GArray *offsets = g_array_new(false, false, sizeof(uint64_t));
	g_mutex_lock(&names->lock);
	GHashTableIter answers;
	g_hash_table_iter_init(&answers, names->answers);
	for (void *offset, *answer; g_hash_table_iter_next(&answers, &offset, &answer);)
		if (all || !answer)
			g_array_append_vals(offsets, &(uint64_t){ GPOINTER_TO_SIZE(offset) }, 1);
	g_mutex_unlock(&names->lock);
	g_array_sort(offsets, addresses_compare);
	return offsets;
}

static Function *intern(FoundNames *names, const Function *function)
{
	Function *kept = g_hash_table_lookup(names->functions, function);
	if (kept)
		return kept;
	size_t name_size = function->name ? strlen(function->name) + 1 : 0;
	kept = g_malloc(sizeof *kept + name_size);
	*kept = *function;
	if (function->name)
		kept->name = memcpy(kept + 1, function->name, name_size);
	g_hash_table_add(names->functions, kept);
	names->function_bytes += sizeof *kept + name_size + BYTES_PER_ENTRY;
	return kept;
}

bool found_names_answer(FoundNames *names, uint64_t offset, const Function *function)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	const Function *before = answer_at(names, offset);
	g_hash_table_insert(names->answers, GSIZE_TO_POINTER(offset), intern(names, function));
	return before && before->name && g_strcmp0(before->name, function->name) != 0;
}

void found_names_publish(FoundNames *names)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	names->promised_at = 0;
	g_cond_broadcast(&names->published);
}

size_t found_names_memory(FoundNames *names)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	return sizeof(Image) + sizeof *names + names->function_bytes +
	       (size_t)g_hash_table_size(names->answers) * BYTES_PER_ENTRY;
}
