#include "libsample/store/logbook.h"

#include "libsample/store/format/chunk.h"

/*
 * Entries that are alike fold into one unless they lie further apart than this. Kubernetes waits up
 * to five minutes before it restarts what keeps crashing.
 */
#define DEATH_PAUSE (330 * NS_PER_SECOND)
#define STATE_PAUSE (30 * NS_PER_SECOND)

/*
 * The latest entries that are alike. Two deaths stay separate entries until a third shows a crash
 * loop.
 */
typedef struct {
	LogEntry *first, *second;
} Streak;

struct Logbook {
	size_t most;
	GPtrArray *entries;
	GHashTable *streaks; /* Streak, by its first entry */
};

static unsigned hash_entry(const void *data)
{
	const LogEntry *entry = data;
	const char *service = entry->subject.host_name ?: entry->subject.cgroup;
	unsigned hash = g_str_hash(service ?: "") + entry->kind;
	return log_kind_is_death(entry->kind)
		       ? hash * 31 + g_str_hash(entry->subject.comm ?: "") + entry->site
		       : hash;
}

/* A container that is started again has another cgroup, and the same name. */
static gboolean are_alike(const void *left, const void *right)
{
	const LogEntry *a = left, *b = right;
	if (a->kind != b->kind || g_strcmp0(a->subject.host_name ?: a->subject.cgroup,
					    b->subject.host_name ?: b->subject.cgroup))
		return false;
	return !log_kind_is_death(a->kind) ||
	       (a->signal == b->signal && a->origin == b->origin && a->site == b->site &&
		!g_strcmp0(a->subject.comm, b->subject.comm) &&
		!g_strcmp0(a->other.comm, b->other.comm) &&
		!g_strcmp0(a->other.cgroup, b->other.cgroup));
}

static void free_entry(void *entry)
{
	log_entry_clear(entry);
	g_free(entry);
}

Logbook *logbook_new(size_t most)
{
	Logbook *book = g_new(Logbook, 1);
	*book = (Logbook){ most, g_ptr_array_new_with_free_func(free_entry),
			   g_hash_table_new_full(hash_entry, are_alike, NULL, g_free) };
	return book;
}

void logbook_free(Logbook *book)
{
	g_hash_table_unref(book->streaks);
	g_ptr_array_unref(book->entries);
	g_free(book);
}

void logbook_empty(Logbook *book)
{
	g_hash_table_remove_all(book->streaks);
	g_ptr_array_set_size(book->entries, 0);
}

const GPtrArray *logbook_entries(const Logbook *book)
{
	return book->entries;
}

static void fold_into(LogEntry *first, const LogEntry *later)
{
	if (later->when.start < first->when.start && log_kind_is_death(first->kind)) {
		first->subject.pid = later->subject.pid;
		first->other.pid = later->other.pid;
	}
	first->when = span_join(first->when, later->when);
	first->count += later->count;
	if (first->kind == LOG_THROTTLED)
		first->amount += later->amount;
	else if (first->kind == LOG_OOM)
		first->amount = MAX(first->amount, later->amount);
}

static LogEntry *append(Logbook *book, const LogEntry *entry)
{
	LogEntry copy = log_entry_copy(entry), *kept = g_memdup2(&copy, sizeof copy);
	g_ptr_array_add(book->entries, kept);
	return kept;
}

/* It is among the last, so it is looked for from the end. */
static void remove_entry(Logbook *book, const LogEntry *entry)
{
	unsigned index = book->entries->len - 1;
	while (book->entries->pdata[index] != entry)
		index--;
	g_ptr_array_remove_index(book->entries, index);
}

static bool goes_on_with(const Streak *streak, const LogEntry *entry)
{
	const LogEntry *last = streak->second ?: streak->first;
	return entry->when.start - last->when.end <=
	       (log_kind_is_death(entry->kind) ? DEATH_PAUSE : STATE_PAUSE);
}

static void extend(Logbook *book, Streak *streak, const LogEntry *entry)
{
	if (log_kind_is_death(entry->kind) && streak->first->count + entry->count == 2 &&
	    !streak->second) {
		streak->second = append(book, entry);
		return;
	}
	if (streak->second) {
		fold_into(streak->first, streak->second);
		remove_entry(book, g_steal_pointer(&streak->second));
	}
	fold_into(streak->first, entry);
}

void logbook_add(Logbook *book, const LogEntry *entry)
{
	LogEntry nameless = { entry->kind, entry->when, entry->count, .amount = entry->amount };
	Streak *streak = g_hash_table_lookup(book->streaks, entry);
	bool extends = streak && goes_on_with(streak, entry);
	if (!extends && book->entries->len >= book->most) {
		entry = &nameless;
		streak = g_hash_table_lookup(book->streaks, entry);
		extends = streak;
	}
	if (extends) {
		extend(book, streak, entry);
		return;
	}
	streak = g_new(Streak, 1);
	*streak = (Streak){ .first = append(book, entry) };
	g_hash_table_replace(book->streaks, streak->first, streak);
}
