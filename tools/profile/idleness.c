#include "tools/profile/idleness.h"

#include "tools/profile/code_owner.h"
#include "tools/profile/symbols.h"

/* What the words in a function's name suggest that it does. */
typedef enum {
	HINT_KNOWN = 1 << 0, /* the name was looked at */
	HINT_LOCK = 1 << 1,
	HINT_LISTEN = 1 << 2, /* a call that only ever waits for something new */
	HINT_POLL = 1 << 3,
	HINT_PARK = 1 << 4,
	HINT_WORK = 1 << 5,
	HINT_SLEEP = 1 << 6,
} NameHints;

static const struct {
	NameHints hints;
	const char *words;
} vocabulary[] = {
	{ HINT_LOCK, " locks locked locking mutex rwsem acquire contended " },
	{ HINT_LISTEN, " accept pause sigwait sigwaitinfo sigtimedwait sigsuspend kthread " },
	{ HINT_POLL, " poll ppoll epoll select pselect netpoll " },
	{ HINT_PARK, " idle idler park parked listen notesleep notetsleep notetsleepg sysmon " },
	{ HINT_SLEEP, " sleep " },
	{ HINT_WORK, " work worker workers job jobs task tasks pool queue event events loop " },
};

struct IdleClassifier {
	Profile *profile;
	StackNodes tree;
	GByteArray *functions; /* NameHints, by function of the profile */
	GByteArray *owners;    /* CodeOwner, by function of the profile */
};

IdleClassifier *idle_classifier_new(Profile *profile, const StackNodes *tree)
{
	IdleClassifier *classifier = g_new(IdleClassifier, 1);
	*classifier = (IdleClassifier){ profile, *tree, g_byte_array_new(), g_byte_array_new() };
	return classifier;
}

void idle_classifier_free(IdleClassifier *classifier)
{
	g_byte_array_unref(classifier->functions);
	g_byte_array_unref(classifier->owners);
	g_free(classifier);
}

/* " try lock " for "ns::Cache<K>::tryLock" and for "Cache.try_lock.cold". To be freed. */
static char *words_of(const char *name)
{
	static const char *const copies[] = { ".cold", ".isra", ".part", ".constprop", ".abi" };
	const char *end = name + strlen(name);
	for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
		end = MIN(end, strstr(name, copies[i]) ?: end);
	GString *words = g_string_new(" ");
	int depth = 0;
	for (const char *at = name; at < end; at++) {
		depth += strchr("<([", *at) ? 1 : strchr(">)]", *at) && depth ? -1 : 0;
		if (depth)
			continue;
		if (strchr(":.", *at) && at + 1 < end && at[1] != '<' && at[1] != ':')
			g_string_truncate(words, 1);
		bool starts_word = g_ascii_isupper(*at) && (g_ascii_islower(at[1]) ||
							    (at > name && g_ascii_islower(at[-1])));
		if ((starts_word || !g_ascii_isalpha(*at)) && words->str[words->len - 1] != ' ')
			g_string_append_c(words, ' ');
		if (g_ascii_isalpha(*at))
			g_string_append_c(words, g_ascii_tolower(*at));
	}
	if (words->str[words->len - 1] != ' ')
		g_string_append_c(words, ' ');
	return g_string_free(words, FALSE);
}

/* `word` has a space on either side. */
static NameHints hints_of_word(const char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(vocabulary); i++)
		if (strstr(vocabulary[i].words, word))
			return vocabulary[i].hints;
	bool is_lock = g_str_has_suffix(word, "lock ") && !g_str_has_suffix(word, "clock ") &&
		       !g_str_has_suffix(word, "block ") && !g_str_has_suffix(word, "unlock ");
	return is_lock ? HINT_LOCK : 0;
}

static NameHints hints_of_name(const char *name)
{
	g_autofree char *words = words_of(name);
	NameHints hints = 0;
	if (g_strv_contains((const char *[]){ " wait ", " await ", " join ", NULL }, words))
		hints |= HINT_PARK;
	for (const char *start = words, *end; (end = strchr(start + 1, ' ')); start = end) {
		g_autofree char *word = g_strndup(start, end + 1 - start);
		hints |= hints_of_word(word);
	}
	return hints;
}

typedef struct {
	bool is_script, is_named;
	CodeOwner owner;
	NameHints hints;
} FrameFacts;

static FrameFacts facts_at(IdleClassifier *classifier, uint32_t node)
{
	Profile *profile = classifier->profile;
	const StackNodes *tree = &classifier->tree;
	uint32_t frame = tree->nodes[node].frame;
	frame = tree->map_frame ? tree->map_frame(tree->data, frame) : frame;
	uint32_t function = profile->frames[frame].function;
	while (classifier->functions->len <= function) {
		g_byte_array_append(classifier->functions, &(guint8){ 0 }, 1);
		g_byte_array_append(classifier->owners, &(guint8){ 0 }, 1);
	}
	const ImageInfo *image = &profile_frame_image(profile, frame)->info;
	bool is_named = profile_function_is_named(profile, function);
	if (!classifier->functions->data[function]) {
		classifier->owners->data[function] =
			code_owner(image, &profile->functions[function].range);
		classifier->functions->data[function] =
			HINT_KNOWN |
			(is_named ? hints_of_name(profile_function_name(profile, function)) : 0);
	}
	return (FrameFacts){ image_is_script(image), is_named, classifier->owners->data[function],
			     classifier->functions->data[function] };
}

/* What a stack shows. Its "own function" is the innermost one of the program's own code. */
typedef struct {
	NameHints anywhere;
	NameHints in_system;   /* of the kernel's and libc's frames */
	NameHints in_language; /* of the standard library's frames that the own function called */
	NameHints in_own;
	unsigned own_frames; /* the own function, and the program's frames outside it */
	bool is_unnamed;     /* the own function has no name */
	bool has_script, has_runtime;
} Evidence;

static Evidence examine(IdleClassifier *classifier, uint32_t leaf)
{
	const StackNodes *tree = &classifier->tree;
	Evidence seen = { 0 };
	for (uint32_t node = leaf; tree->has_runtime && node != tree->root && !seen.has_script;
	     node = tree->nodes[node].parent)
		seen.has_script = facts_at(classifier, node).is_script;
	for (uint32_t node = leaf; node != tree->root; node = tree->nodes[node].parent) {
		FrameFacts facts = facts_at(classifier, node);
		seen.has_runtime |= facts.owner == OWNER_RUNTIME;
		/*
		 * A runtime's own frames are ignored, since an interpreter builds its queues and
		 * its sleeps from locks.
		 */
		seen.anywhere |= facts.owner == OWNER_RUNTIME ? 0 : facts.hints;
		if (facts.owner == OWNER_RUNTIME && seen.has_script)
			continue;
		if (facts.owner <= OWNER_SYSTEM)
			seen.in_system |= facts.hints;
		else if (facts.owner < OWNER_PROGRAM && !seen.own_frames)
			seen.in_language |= facts.hints;
		else if (facts.owner == OWNER_PROGRAM && !seen.own_frames++) {
			seen.in_own = facts.hints;
			seen.is_unnamed = !facts.is_named;
		}
	}
	return seen;
}

static bool names_suggest_idle(const Evidence *seen)
{
	NameHints idle = HINT_LISTEN | HINT_POLL | HINT_PARK;
	/* A script's locks leave no frame, so a name like "worker" proves nothing there. */
	return seen->in_system & HINT_LISTEN || seen->in_language & (idle | HINT_WORK) ||
	       seen->in_own & (seen->has_script ? idle : idle | HINT_WORK);
}

bool idle_classifier_is_idle(IdleClassifier *classifier, const ProfileRow *row, uint32_t node)
{
	if (row->wait == WAIT_DISK || row->wait == WAIT_RUN_QUEUE || row->wait == WAIT_THROTTLED)
		return false;
	Evidence seen = examine(classifier, node);
	if (seen.anywhere & HINT_LOCK)
		return false;
	if (names_suggest_idle(&seen))
		return true;
	bool sleeps = row->wait == WAIT_SLEEP || seen.in_language & HINT_SLEEP;
	bool awaits_event = !sleeps && (row->wait == WAIT_FUTEX || seen.in_system & HINT_POLL);
	if (!seen.own_frames)
		return awaits_event &&
		       (seen.has_script ? !row->cut : seen.has_runtime && !row->woken);
	bool is_routine = (seen.own_frames == 1 && !row->cut) || seen.is_unnamed;
	if (awaits_event)
		return !seen.has_script && (is_routine || !row->woken);
	/*
	 * A plain sleep is idle only where waits are always collected, as by the daemon: a host has
	 * dozens of sleepers, but whoever records one program wants to see it sleep.
	 */
	return is_routine && (row->wait == WAIT_CHILD ||
			      (sleeps && classifier->profile->events[row->event].on_request));
}
