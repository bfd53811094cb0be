#include "tools/profile/keys.h"

#include "libsample/cgroup/cgroup_path.h"
#include "tools/profile/builder.h"
#include "tools/profile/namespace.h"
#include "tools/profile/waiting.h"

static const struct {
	const char *name;
	unsigned detail;
	bool is_number;
	bool is_code;
} key_facts[KEY_COUNT] = {
	[KEY_SYMBOL] = { "symbol", .is_code = true },
	[KEY_IMAGE] = { "image", .is_code = true },
	[KEY_BUILD_ID] = { "build_id", .is_code = true },
	[KEY_LINE] = { "line", .detail = DETAIL_ADDRESSES, .is_number = true, .is_code = true },
	[KEY_FILE] = { "file", .detail = DETAIL_ADDRESSES, .is_code = true },
	[KEY_ADDRESS] = { "address", .detail = DETAIL_ADDRESSES, .is_number = true,
			  .is_code = true },
	[KEY_PROCESS] = { "process", .detail = DETAIL_EXECUTABLE },
	[KEY_COMM] = { "comm", .detail = DETAIL_COMM },
	[KEY_PID] = { "pid", .detail = DETAIL_PID, .is_number = true },
	[KEY_TID] = { "tid", .detail = DETAIL_TID, .is_number = true },
	[KEY_CPU] = { "cpu", .detail = DETAIL_CPU, .is_number = true },
	[KEY_CGROUP] = { "cgroup", .detail = DETAIL_CGROUP },
	[KEY_CONTAINER] = { "container", .detail = DETAIL_CGROUP },
	[KEY_SERVICE] = { "service", .detail = DETAIL_SERVICE },
	[KEY_USER] = { "user", .detail = DETAIL_USER },
	[KEY_WAIT] = { "wait", .detail = DETAIL_WAIT },
	[KEY_WAKER] = { "waker", .detail = DETAIL_WAKER },
	[KEY_WAKER_SYMBOL] = { "waker_symbol", .detail = DETAIL_WAKER },
	[KEY_WAKER_PROCESS] = { "waker_process", .detail = DETAIL_WAKER },
	[KEY_WAKER_PID] = { "waker_pid", .detail = DETAIL_WAKER, .is_number = true },
	[KEY_WAKER_TID] = { "waker_tid", .detail = DETAIL_WAKER, .is_number = true },
	[KEY_HOST] = { "host", .detail = DETAIL_HOST },
	[KEY_NAMESPACE] = { "namespace", .is_code = true },
	[KEY_DEFINITION] = { "definition", .is_code = true },
};

const char *key_name(Key key)
{
	return key_facts[key].name;
}

bool key_is_number(Key key)
{
	return key_facts[key].is_number;
}

bool key_is_code(Key key)
{
	return key_facts[key].is_code;
}

int keys_find(const Keys *keys, Key key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->keys[i] == key)
			return (int)i;
	return -1;
}

Keys keys_with_definitions(const Keys *keys)
{
	Keys more = *keys;
	if (keys_find(keys, KEY_SYMBOL) >= 0 && keys_find(keys, KEY_FILE) < 0 &&
	    keys_find(keys, KEY_DEFINITION) < 0)
		more.keys[more.count++] = KEY_DEFINITION;
	return more;
}

bool key_set_tells_calls_apart(unsigned set)
{
	return set & (1U << KEY_SYMBOL | 1U << KEY_NAMESPACE | 1U << KEY_FILE | 1U << KEY_LINE);
}

unsigned keys_code_set(const Keys *keys)
{
	unsigned set = 0;
	for (size_t i = 0; i < keys->count; i++)
		set |= (unsigned)key_is_code(keys->keys[i]) << keys->keys[i];
	return set;
}

Detail keys_grouping_detail(const Keys *keys, bool inclusive)
{
	unsigned code = keys_code_set(keys);
	Detail detail = { .inclusive_keys = inclusive ? code : 0 };
	for (size_t i = 0; i < keys->count; i++)
		detail.flags |= key_facts[keys->keys[i]].detail;
	detail.flags |= !code ? DETAIL_WITHOUT_CODE : inclusive ? DETAIL_STACKS : 0;
	if (key_set_tells_calls_apart(detail.inclusive_keys))
		detail.flags |= DETAIL_INLINES;
	return detail;
}

int keys_compare(const Keys *keys, const KeyValue *a, const KeyValue *b)
{
	for (size_t i = 0; i < keys->count; i++) {
		int order = key_is_number(keys->keys[i])
				    ? (a[i].number > b[i].number) - (a[i].number < b[i].number)
				    : g_strcmp0(a[i].text, b[i].text);
		if (order)
			return order;
	}
	return 0;
}

static KeyValue text_value(const char *text)
{
	KeyValue value = { .number = 0 };
	value.text = text;
	return value;
}

KeyValue key_value_of_id(uint32_t id)
{
	return (KeyValue){ .number = id == UNKNOWN_ID ? UNKNOWN_NUMBER : id };
}

static const Call *call_at(Profile *profile, uint32_t frame, uint32_t level)
{
	size_t count;
	const Call *calls = profile_frame_calls(profile, frame, &count);
	return &calls[MIN(level, count - 1)];
}

static Symbol symbol_at(Profile *profile, uint32_t frame, uint32_t level)
{
	return profile_symbol(profile, level == SELF_LEVEL
					       ? profile_self_symbol(profile, frame)
					       : call_at(profile, frame, level)->symbol);
}

/* Code without a namespace, as in C, gets the name of its image. */
static const char *namespace_at(Profile *profile, uint32_t frame, uint32_t level)
{
	Symbol symbol = symbol_at(profile, frame, level);
	bool is_named = symbol.inlined || profile_frame_function(profile, frame)->range.name;
	g_autofree char *name = is_named ? namespace_of(symbol.name, symbol.file) : NULL;
	return name ? profile_intern(profile, name) : profile_frame_image(profile, frame)->name;
}

static const char *definition_of(Profile *profile, const Function *function)
{
	if (!function->file || !function->first_line)
		return function->file;
	g_autofree char *place = g_strdup_printf("%s:%u", function->file, function->first_line);
	return profile_intern(profile, place);
}

KeyValue key_of_call(Profile *profile, Key key, uint32_t frame, uint32_t level)
{
	const ProfileImage *image = profile_frame_image(profile, frame);
	switch (key) {
	case KEY_SYMBOL:
		return text_value(symbol_at(profile, frame, level).name);
	case KEY_NAMESPACE:
		return text_value(namespace_at(profile, frame, level));
	case KEY_DEFINITION:
		return text_value(
			definition_of(profile, &profile_frame_function(profile, frame)->range));
	case KEY_IMAGE:
		return text_value(image->info.path);
	case KEY_BUILD_ID:
		return text_value(image->build_id);
	case KEY_FILE:
		return text_value(call_at(profile, frame, level)->file);
	case KEY_LINE:
		return key_value_of_id(call_at(profile, frame, level)->line ?: UNKNOWN_ID);
	case KEY_ADDRESS:
		if (image->info.kind == IMAGE_NAMES)
			return key_value_of_id(UNKNOWN_ID);
		return (KeyValue){ .number = profile_image_address(image,
								   profile->frames[frame].offset) };
	default:
		g_assert_not_reached();
	}
}

static const char *container_of(Profile *profile, const char *cgroup)
{
	CgroupIds ids = cgroup_ids(cgroup);
	ids.container[CONTAINER_ID_SHOWN] = '\0';
	return *ids.container ? profile_intern(profile, ids.container) : NULL;
}

static const char *waker_symbol(Profile *profile, const ProfileWaker *waker)
{
	return waker->frame == NO_INDEX
		       ? NULL
		       : profile_function_name(profile, profile->frames[waker->frame].function);
}

KeyValue key_of_row(Profile *profile, Key key, const ProfileRow *row)
{
	const ProfileThread *thread = &profile->threads[row->thread];
	const ProfileProcess *process = &profile->processes[thread->process];
	static const ProfileWaker nobody = { .pid = UNKNOWN_ID,
					     .tid = UNKNOWN_ID,
					     .frame = NO_INDEX };
	const ProfileWaker *waker = thread->waker ? &profile->wakers[thread->waker - 1] : &nobody;
	switch (key) {
	case KEY_PROCESS:
		return text_value(profile_intern(profile, path_last_part(process->executable)));
	case KEY_COMM:
		return text_value(thread->comm);
	case KEY_PID:
		return key_value_of_id(process->pid);
	case KEY_TID:
		return key_value_of_id(thread->tid);
	case KEY_CPU:
		return key_value_of_id(row->cpu);
	case KEY_CGROUP:
		return text_value(thread->cgroup);
	case KEY_CONTAINER:
		return text_value(container_of(profile, thread->cgroup));
	case KEY_SERVICE:
		return text_value(thread->service);
	case KEY_USER:
		return text_value(thread->user);
	case KEY_WAIT:
		return text_value(wait_reason_name(row->wait));
	case KEY_WAKER:
		return text_value(waker->comm);
	case KEY_WAKER_SYMBOL:
		return text_value(waker_symbol(profile, waker));
	case KEY_WAKER_PROCESS:
		return text_value(profile_intern(profile, path_last_part(waker->executable)));
	case KEY_WAKER_PID:
		return key_value_of_id(waker->pid);
	case KEY_WAKER_TID:
		return key_value_of_id(waker->tid);
	case KEY_HOST:
		return text_value(process->host);
	default:
		return key_of_call(profile, key, profile_row_frame(profile, row), SELF_LEVEL);
	}
}
