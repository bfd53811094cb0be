#include "tools/profile/builder.h"
#include "tools/profile/frame_function.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/symbol_cache.h"

typedef struct {
	const char *name;
	const char *path;
	const char *file;
	uint32_t line;
	uint32_t inlined;
} SymbolKey;

typedef struct {
	SymbolKey key;
	Symbol symbol;
	FrameMarks marks;
} SymbolEntry;

typedef struct {
	const char *name; /* NULL until it is asked for */
	uint32_t symbol;  /* plus one */
} FunctionNames;

typedef struct {
	Call *calls; /* NULL until they are asked for */
	uint32_t count;
	FrameMarks marks;
} FrameCalls;

struct SymbolCache {
	SharedDebug *debug;
	bool inlines;
	InternTable symbols;
	GArray *functions; /* of FunctionNames */
	GArray *frames;	   /* of FrameCalls */
};

static void frame_calls_clear(void *calls)
{
	g_free(((FrameCalls *)calls)->calls);
}

struct SymbolCache *symbol_cache_new(void)
{
	struct SymbolCache *cache = g_new0(struct SymbolCache, 1);
	cache->symbols = intern_table_make(sizeof(SymbolEntry), sizeof(SymbolKey));
	cache->functions = g_array_new(FALSE, TRUE, sizeof(FunctionNames));
	cache->frames = g_array_new(FALSE, TRUE, sizeof(FrameCalls));
	g_array_set_clear_func(cache->frames, frame_calls_clear);
	return cache;
}

void symbol_cache_free(struct SymbolCache *cache)
{
	g_clear_pointer(&cache->debug, shared_debug_unref);
	intern_table_clear(&cache->symbols);
	g_array_unref(cache->functions);
	g_array_unref(cache->frames);
	g_free(cache);
}

void profile_use_debug_info(Profile *profile, SharedDebug *debug, bool inlines)
{
	profile->symbol_cache->debug = shared_debug_ref(debug);
	profile->symbol_cache->inlines = inlines;
}

DebugInfo *profile_debug_info(const Profile *profile)
{
	return profile->symbol_cache->debug ? profile->symbol_cache->debug->info : NULL;
}

DebugImage *profile_debug_image(Profile *profile, uint32_t image)
{
	DebugInfo *debug = profile_debug_info(profile);
	return debug ? debug_info_image(debug, &profile->images[image].info) : NULL;
}

static FunctionNames *names_of(Profile *profile, uint32_t function)
{
	GArray *functions = profile->symbol_cache->functions;
	if (function >= functions->len)
		g_array_set_size(functions, profile->function_count);
	return &g_array_index(functions, FunctionNames, function);
}

const char *profile_function_name(Profile *profile, uint32_t function)
{
	FunctionNames *cache = names_of(profile, function);
	if (!cache->name) {
		const ProfileFunction *facts = &profile->functions[function];
		g_autofree char *name =
			function_printed_name(&profile->images[facts->image].info, &facts->range);
		cache->name = profile_intern(profile, name);
	}
	return cache->name;
}

bool profile_function_is_named(Profile *profile, uint32_t function)
{
	return profile->functions[function].range.name;
}

static FrameMarks marks_of(const StackRules *rules, const char *name, const char *label)
{
	return (any_function_matches(rules->hide, name, label) ? FRAME_HIDDEN : 0) |
	       (any_function_matches(rules->fold, name, label) ? FRAME_FOLDED : 0) |
	       (rules->root && function_matches(rules->root, name, label) ? FRAME_ROOT : 0);
}

static SymbolEntry *entry_of(const Profile *profile, uint32_t symbol)
{
	return intern_table_item(&profile->symbol_cache->symbols, symbol);
}

/* `name` is that of `function`, or of a call that is inlined in it. */
static uint32_t add_symbol(Profile *profile, const char *name, uint32_t function, bool inlined)
{
	InternTable *symbols = &profile->symbol_cache->symbols;
	const ProfileFunction *holder = &profile->functions[function];
	const ImageInfo *info = &profile->images[holder->image].info;
	SymbolKey key = { name, info->path, holder->range.file, holder->range.first_line, inlined };
	uint32_t count = symbols->count;
	uint32_t index = intern_table_add(symbols, &key);
	if (index < count)
		return index;
	g_autofree char *label = function_label(name, &holder->range);
	SymbolEntry *added = entry_of(profile, index);
	added->symbol = (Symbol){ .name = name,
				  .label = label ? profile_intern(profile, label) : name,
				  .file = key.file,
				  .line = key.line,
				  .image = holder->image,
				  .inlined = inlined,
				  .kernel = image_is_kernel(info) };
	added->marks = marks_of(&profile->detail.rules, name, label);
	profile->marks_given |= added->marks;
	return index;
}

uint32_t profile_function_symbol(Profile *profile, uint32_t function)
{
	FunctionNames *cache = names_of(profile, function);
	if (!cache->symbol)
		cache->symbol = 1 + add_symbol(profile, profile_function_name(profile, function),
					       function, false);
	return cache->symbol - 1;
}

Symbol profile_symbol(const Profile *profile, uint32_t symbol)
{
	return entry_of(profile, symbol)->symbol;
}

bool symbol_is_named_by(Symbol symbol, const char *pattern)
{
	return function_matches(pattern, symbol.name, symbol.file ? symbol.label : NULL);
}

/*
 * Drops the calls that the rules hide or fold. If all are hidden, the frame will be in no stack,
 * and keeps them so that it has at least one.
 */
static FrameCalls apply_rules(const Profile *profile, Call *calls, size_t count)
{
	FrameCalls kept = { calls, 0, 0 };
	for (size_t i = 0; i < count && !(kept.marks & FRAME_FOLDED); i++) {
		FrameMarks marks = entry_of(profile, calls[i].symbol)->marks;
		kept.marks |= marks & FRAME_HIDDEN ? marks & FRAME_FOLDED : marks;
		if (!(marks & FRAME_HIDDEN))
			calls[kept.count++] = calls[i];
	}
	return kept.count ? kept : (FrameCalls){ calls, count, kept.marks | FRAME_HIDDEN };
}

static FrameCalls *calls_of(Profile *profile, uint32_t frame)
{
	GArray *frames = profile->symbol_cache->frames;
	if (frame >= frames->len)
		g_array_set_size(frames, profile->frame_count);
	return &g_array_index(frames, FrameCalls, frame);
}

void profile_set_frame_calls(Profile *profile, uint32_t frame, const Call *calls, size_t count)
{
	FrameCalls *kept = calls_of(profile, frame);
	if (kept->calls)
		return;
	Call *copies = g_memdup2(calls, count * sizeof(Call));
	for (Call *call = copies; call < copies + count; call++) {
		call->frame = frame;
		call->name = profile_intern(profile, call->name);
		call->file = profile_intern(profile, call->file);
		call->linkage_name = profile_intern(profile, call->linkage_name);
		call->symbol = add_symbol(profile, call->name, profile->frames[frame].function,
					  call->inlined);
	}
	*kept = apply_rules(profile, copies, count);
}

static size_t locate(Profile *profile, uint32_t index, const SourceFrame **chain)
{
	const ProfileFrame *frame = &profile->frames[index];
	uint32_t image = profile->functions[frame->function].image;
	if (!(profile->detail.flags & DETAIL_ADDRESSES) || !profile->symbol_cache->debug ||
	    !image_has_code(&profile->images[image].info))
		return 0;
	return debug_image_locate(profile_debug_image(profile, image),
				  frame->offset - frame->is_return, chain);
}

/* The outermost call keeps the name of the symbol table, so that all views agree on it. */
static FrameCalls find_calls(Profile *profile, uint32_t frame)
{
	uint32_t function = profile->frames[frame].function;
	const SourceFrame *chain = NULL;
	size_t depth = locate(profile, frame, &chain);
	SourceFrame in_script;
	if (profile_frame_image(profile, frame)->info.kind == IMAGE_RUNTIME) {
		in_script = runtime_frame_place(&profile->functions[function].range,
						profile->frames[frame].offset);
		chain = &in_script;
		depth = 1;
	}
	size_t count = depth && profile->symbol_cache->inlines ? depth : 1;
	Call *calls = g_new0(Call, count);
	for (size_t i = 0; i < count; i++) {
		const SourceFrame *place = depth ? &chain[depth - 1 - i] : &(SourceFrame){ 0 };
		Call *call = &calls[i];
		*call = (Call){ .frame = frame,
				.inlined = i > 0,
				.file = profile_intern(profile, place->file),
				.line = place->line,
				.start_line = place->start_line };
		if (call->inlined) {
			call->name = profile_intern(profile, place->function ?: UNKNOWN_NAME);
			call->symbol = add_symbol(profile, call->name, function, true);
		} else {
			call->name = profile_function_name(profile, function);
			call->symbol = profile_function_symbol(profile, function);
			call->linkage_name = profile->functions[function].range.name;
		}
	}
	return apply_rules(profile, calls, count);
}

const Call *profile_frame_calls(Profile *profile, uint32_t frame, size_t *count)
{
	FrameCalls *kept = calls_of(profile, frame);
	if (!kept->calls) {
		SharedDebug *debug = profile->symbol_cache->debug;
		g_autoptr(GMutexLocker) locker = debug ? g_mutex_locker_new(&debug->lock) : NULL;
		*kept = find_calls(profile, frame);
	}
	*count = kept->count;
	return kept->calls;
}

uint32_t profile_frame_symbol(Profile *profile, uint32_t frame)
{
	size_t count;
	return profile->detail.rules.hide
		       ? profile_frame_calls(profile, frame, &count)->symbol
		       : profile_function_symbol(profile, profile->frames[frame].function);
}

uint32_t profile_self_symbol(Profile *profile, uint32_t frame)
{
	if (!profile->detail.rules.inlined_self)
		return profile_frame_symbol(profile, frame);
	size_t count;
	const Call *calls = profile_frame_calls(profile, frame, &count);
	return calls[count - 1].symbol;
}

FrameMarks profile_frame_marks(Profile *profile, uint32_t frame)
{
	const StackRules *rules = &profile->detail.rules;
	if (!rules->hide && !rules->fold && !rules->root)
		return 0;
	size_t count;
	profile_frame_calls(profile, frame, &count);
	return calls_of(profile, frame)->marks;
}
