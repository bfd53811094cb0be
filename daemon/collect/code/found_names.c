#include "daemon/collect/code/found_names.h"

#include "daemon/collect/named_image.h"
#include "libsample/image/range_index.h"
#include "libsample/store/encode/id_map.h"

enum {
	/*
	 * Frames unnamed after this long are stored as UNNAMED_FILE_SLOW, and are asked for again
	 * at each flush.
	 */
	WRITER_PATIENCE_US = 3000000,
	BYTES_PER_ENTRY = 40, /* in a GHashTable that is half full, and in an array */
	FIRST_SLOT_COUNT = 16,
};

/* The ids in `answers`: PENDING, or FIRST_FUNCTION plus an index into `functions`. */
enum {
	PENDING = 1,
	FIRST_FUNCTION
};

struct FoundNames {
	NameDemand demand;
	GMutex lock;
	GCond published;
	IdMap answers;	 /* by offset */
	GArray *pending; /* the offsets that have no answer, and some that have got one since */
	GPtrArray *functions; /* each allocated together with its name */
	GHashTable *ids;      /* by Function */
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
	id_map_clear(&names->answers);
	g_array_unref(names->pending);
	g_hash_table_unref(names->ids);
	g_ptr_array_unref(names->functions);
	g_cond_clear(&names->published);
	g_mutex_clear(&names->lock);
	g_free(names);
}

static const Function *answer_at(const FoundNames *names, uint64_t offset)
{
	uint32_t id = id_map_find(&names->answers, offset, 0)->id;
	return id >= FIRST_FUNCTION ? names->functions->pdata[id - FIRST_FUNCTION] : NULL;
}

static bool is_pending(const FoundNames *names, uint64_t offset)
{
	return id_map_find(&names->answers, offset, 0)->id == PENDING;
}

/*
 * Call it with the lock held. The timeout counts from the promise, so files that hang, which were
 * all promised together, share one wait.
 */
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
	names->answers = (IdMap){ g_new0(IdSlot, FIRST_SLOT_COUNT), .mask = FIRST_SLOT_COUNT - 1 };
	names->pending = g_array_new(false, false, sizeof(uint64_t));
	names->functions = g_ptr_array_new_with_free_func(g_free);
	names->ids = g_hash_table_new(hash_function, functions_equal);
	return named_image_new(info, &namer, names);
}

static uint64_t code_offset(const Frame *frame)
{
	return frame->offset - (frame->is_return && frame->offset);
}

bool found_names_ask(FoundNames *names, const Frame *frames, size_t count)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	/* The caches are cold after a wake-up, and this lets their misses overlap. */
	for (size_t i = 0; i < count; i++)
		id_map_prefetch(&names->answers, code_offset(&frames[i]), 0);
	bool any = false;
	for (size_t i = 0; i < count; i++) {
		uint64_t offset = code_offset(&frames[i]);
		IdSlot *slot = id_map_find(&names->answers, offset, 0);
		if (!slot->id) {
			id_map_fill(&names->answers, slot, (IdSlot){ offset, .id = PENDING });
			g_array_append_val(names->pending, offset);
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

static void drop_answered(FoundNames *names)
{
	GArray *left = g_array_new(false, false, sizeof(uint64_t));
	for (guint i = 0; i < names->pending->len; i++)
		if (is_pending(names, g_array_index(names->pending, uint64_t, i)))
			g_array_append_val(left, g_array_index(names->pending, uint64_t, i));
	g_array_unref(names->pending);
	names->pending = left;
}

GArray *found_names_offsets(FoundNames *names, bool all)
{
	GArray *offsets = g_array_new(false, false, sizeof(uint64_t));
	g_mutex_lock(&names->lock);
	for (size_t i = 0; all && i <= names->answers.mask; i++)
		if (names->answers.slots[i].id >= FIRST_FUNCTION)
			g_array_append_val(offsets, names->answers.slots[i].major);
	drop_answered(names);
	g_array_append_vals(offsets, names->pending->data, names->pending->len);
	g_mutex_unlock(&names->lock);
	g_array_sort(offsets, addresses_compare);
	return offsets;
}

/* Gives its id. */
static uint32_t intern(FoundNames *names, const Function *function)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(names->ids, function));
	if (id)
		return id;
	size_t name_size = function->name ? strlen(function->name) + 1 : 0;
	Function *kept = g_malloc(sizeof *kept + name_size);
	*kept = *function;
	if (function->name)
		kept->name = memcpy(kept + 1, function->name, name_size);
	id = FIRST_FUNCTION + names->functions->len;
	g_ptr_array_add(names->functions, kept);
	g_hash_table_insert(names->ids, kept, GUINT_TO_POINTER(id));
	names->function_bytes += sizeof *kept + name_size + BYTES_PER_ENTRY;
	return id;
}

bool found_names_answer(FoundNames *names, uint64_t offset, const Function *function)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	const Function *before = answer_at(names, offset);
	IdSlot *slot = id_map_find(&names->answers, offset, 0);
	IdSlot answer = { offset, .id = intern(names, function) };
	if (slot->id)
		*slot = answer;
	else
		id_map_fill(&names->answers, slot, answer);
	return before && before->name && g_strcmp0(before->name, function->name) != 0;
}

void found_names_publish(FoundNames *names)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	names->promised_at = 0;
	drop_answered(names);
	g_cond_broadcast(&names->published);
}

size_t found_names_memory(FoundNames *names)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&names->lock);
	return sizeof(Image) + sizeof *names + names->function_bytes +
	       (names->answers.mask + 1) * sizeof(IdSlot) + names->pending->len * sizeof(uint64_t);
}
