#include "tools/profile/idleness.h"

#include "tools/profile/code_owner.h"
#include "tools/profile/symbols.h"

/* What the name of a function says. */
typedef enum {
	SAYS_KNOWN = 1 << 0, /* the name was looked at */
	SAYS_LOCK = 1 << 1,
	SAYS_LISTEN = 1 << 2, /* a call that only ever waits for something new */
	SAYS_POLL = 1 << 3,
	SAYS_PARK = 1 << 4,
	SAYS_WORK = 1 << 5,
	SAYS_SLEEP = 1 << 6,
} Says;

static const struct {
	Says says;
	const char *words;
} vocabulary[] = {
	{ SAYS_LOCK, " locks locked locking mutex rwsem acquire contended " },
	{ SAYS_LISTEN, " accept pause sigwait sigwaitinfo sigtimedwait sigsuspend kthread " },
	{ SAYS_POLL, " poll ppoll epoll select pselect netpoll " },
	{ SAYS_PARK, " idle idler park parked listen notesleep notetsleep notetsleepg sysmon " },
	{ SAYS_SLEEP, " sleep " },
	{ SAYS_WORK, " work worker workers job jobs task tasks pool queue event events loop " },
};

struct IdleJudge {
	Profile *profile;
	WeighedStacks tree;
	GByteArray *functions; /* Says, by function of the profile */
	GByteArray *owners;    /* CodeOwner, likewise */
};

IdleJudge *idle_judge_new(Profile *profile, const WeighedStacks *tree)
{
	IdleJudge *judge = g_new(IdleJudge, 1);
	*judge = (IdleJudge){ profile, *tree, g_byte_array_new(), g_byte_array_new() };
	return judge;
}

void idle_judge_free(IdleJudge *judge)
{
	g_byte_array_unref(judge->functions);
	g_byte_array_unref(judge->owners);
	g_free(judge);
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
static Says word_says(const char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(vocabulary); i++)
		if (strstr(vocabulary[i].words, word))
			return vocabulary[i].says;
	bool is_lock = g_str_has_suffix(word, "lock ") && !g_str_has_suffix(word, "clock ") &&
		       !g_str_has_suffix(word, "block ") && !g_str_has_suffix(word, "unlock ");
	return is_lock ? SAYS_LOCK : 0;
}

static Says name_says(const char *name)
{
	g_autofree char *words = words_of(name);
	Says says = 0;
	if (g_strv_contains((const char *[]){ " wait ", " await ", " join ", NULL }, words))
		says |= SAYS_PARK;
	for (const char *start = words, *end; (end = strchr(start + 1, ' ')); start = end) {
		g_autofree char *word = g_strndup(start, end + 1 - start);
		says |= word_says(word);
	}
	return says;
}

typedef struct {
	bool is_script, is_named;
	CodeOwner owner;
	Says says;
} FrameFacts;

static FrameFacts facts_at(IdleJudge *judge, uint32_t node)
{
	Profile *profile = judge->profile;
	const WeighedStacks *tree = &judge->tree;
	uint32_t frame = tree->nodes[node].frame;
	frame = tree->map_frame ? tree->map_frame(tree->data, frame) : frame;
	uint32_t function = profile->frames[frame].function;
	while (judge->functions->len <= function) {
		g_byte_array_append(judge->functions, &(guint8){ 0 }, 1);
		g_byte_array_append(judge->owners, &(guint8){ 0 }, 1);
	}
	const ImageInfo *image = &profile_frame_image(profile, frame)->info;
	bool is_named = profile_function_is_named(profile, function);
	if (!judge->functions->data[function]) {
		judge->owners->data[function] =
			code_owner(image, &profile->functions[function].range);
		judge->functions->data[function] =
			SAYS_KNOWN |
			(is_named ? name_says(profile_function_name(profile, function)) : 0);
	}
	return (FrameFacts){ image_is_script(image), is_named, judge->owners->data[function],
			     judge->functions->data[function] };
}

/* What a stack shows. Its "own function" is the innermost one of the program's own code. */
typedef struct {
	Says anywhere;
	Says in_system;	  /* of the kernel's and libc's frames */
	Says in_language; /* of the standard library's frames that the own function called */
	Says in_own;
	unsigned own_frames; /* the own function, and the program's frames outside it */
	bool is_unnamed;     /* the own function is */
	bool has_script, has_runtime;
} Evidence;

static Evidence examine(IdleJudge *judge, uint32_t leaf)
{
	const WeighedStacks *tree = &judge->tree;
	Evidence seen = { 0 };
	for (uint32_t node = leaf; tree->has_runtime && node != tree->root && !seen.has_script;
	     node = tree->nodes[node].parent)
		seen.has_script = facts_at(judge, node).is_script;
	for (uint32_t node = leaf; node != tree->root; node = tree->nodes[node].parent) {
		FrameFacts facts = facts_at(judge, node);
		seen.has_runtime |= facts.owner == OWNER_RUNTIME;
		/* An interpreter builds its queues and its sleeps from locks. */
		seen.anywhere |= facts.owner == OWNER_RUNTIME ? 0 : facts.says;
		if (facts.owner == OWNER_RUNTIME && seen.has_script)
			continue;
		if (facts.owner <= OWNER_SYSTEM)
			seen.in_system |= facts.says;
		else if (facts.owner < OWNER_PROGRAM && !seen.own_frames)
			seen.in_language |= facts.says;
		else if (facts.owner == OWNER_PROGRAM && !seen.own_frames++) {
			seen.in_own = facts.says;
			seen.is_unnamed = !facts.is_named;
		}
	}
	return seen;
}

static bool is_said_to_be_idle(const Evidence *seen)
{
	Says idle = SAYS_LISTEN | SAYS_POLL | SAYS_PARK;
	/* A script's locks leave no frame, so a name like "worker" proves nothing there. */
	return seen->in_system & SAYS_LISTEN || seen->in_language & (idle | SAYS_WORK) ||
	       seen->in_own & (seen->has_script ? idle : idle | SAYS_WORK);
}

bool idle_judge_is_idle(IdleJudge *judge, const ProfileRow *row, uint32_t node)
{
	if (row->wait == WAIT_DISK || row->wait == WAIT_RUN_QUEUE || row->wait == WAIT_THROTTLED)
		return false;
	Evidence seen = examine(judge, node);
	if (seen.anywhere & SAYS_LOCK)
		return false;
	if (is_said_to_be_idle(&seen))
		return true;
	bool sleeps = row->wait == WAIT_SLEEP || seen.in_language & SAYS_SLEEP;
	bool awaits_event = !sleeps && (row->wait == WAIT_FUTEX || seen.in_system & SAYS_POLL);
	if (!seen.own_frames)
		return awaits_event &&
		       (seen.has_script ? !row->cut : seen.has_runtime && !row->woken);
	bool is_routine = (seen.own_frames == 1 && !row->cut) || seen.is_unnamed;
	if (awaits_event)
		return !seen.has_script && (is_routine || !row->woken);
	/* Whoever records a program that sleeps wants to see that; a host has dozens of them. */
	return is_routine && (row->wait == WAIT_CHILD ||
			      (sleeps && judge->profile->events[row->event].on_request));
}
