#include "tools/profile/builder.h"

#include "libsample/cgroup/cgroup_path.h"
#include "libsample/image/identity.h"
#include "tools/profile/inclusive_sums.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/symbol_cache.h"

enum {
	MOST_REMARKS = 20,
	MOST_GAP_CAUSES = 1000,
	BYTES_OF_NAMES = 256, /* for a function, mangled and printed */
};

struct ProfileTables {
	GStringChunk *strings;
	InternTable events, images, functions, frames, nodes, process_keys, threads, wakers, rows,
		arcs;
	GArray *processes; /* in step with `process_keys` */
};

/* Items are found by their bytes, so they start as zeros, padding and all. */
#define ZEROED(Type, name) \
	Type name;         \
	memset(&(name), 0, sizeof(name))

/*
 * What tells processes apart. Samples taken inside execve know no executable yet, so `executable`
 * is part of the key only when there is no start time.
 */
typedef struct {
	const char *host;
	const char *executable;
	uint64_t start_time;
	uint32_t pid;
	uint32_t exec_number;
} ProcessKey;

Profile *profile_new(Detail detail)
{
	struct ProfileTables *tables = g_new(struct ProfileTables, 1);
	*tables = (struct ProfileTables){
		.strings = g_string_chunk_new(1 << 16),
		.events = intern_table_make(sizeof(ProfileEvent), offsetof(ProfileEvent, unit)),
		.images = intern_table_make(sizeof(ProfileImage), offsetof(ProfileImage, name)),
		.functions = intern_table_make(sizeof(ProfileFunction), sizeof(ProfileFunction)),
		.frames = intern_table_make(sizeof(ProfileFrame), sizeof(ProfileFrame)),
		.nodes = intern_table_make(sizeof(ProfileNode), sizeof(ProfileNode)),
		.process_keys = intern_table_make(sizeof(ProcessKey), sizeof(ProcessKey)),
		.processes = g_array_new(FALSE, FALSE, sizeof(ProfileProcess)),
		.threads = intern_table_make(sizeof(ProfileThread), sizeof(ProfileThread)),
		.wakers = intern_table_make(sizeof(ProfileWaker), sizeof(ProfileWaker)),
		.rows = intern_table_make(sizeof(ProfileRow), offsetof(ProfileRow, weight)),
		.arcs = intern_table_make(sizeof(ProfileArc), offsetof(ProfileArc, weight)),
	};
	Profile *profile = g_new0(Profile, 1);
	profile->tables = tables;
	profile->detail = detail;
	profile->gaps = g_array_new(FALSE, FALSE, sizeof(TimeRange));
	profile->gap_causes = g_array_new(FALSE, FALSE, sizeof(Gap));
	profile->residents = g_array_new(FALSE, FALSE, sizeof(ProfileResident));
	profile->damage = g_ptr_array_new_with_free_func(g_free);
	profile->remarks = g_ptr_array_new();
	profile->symbol_cache = symbol_cache_new();
	if (detail.inclusive_keys) {
		profile->detail.flags &= ~DETAIL_STACKS;
		profile->inclusive_sums = inclusive_sums_new(profile, detail.inclusive_keys);
	}
	return profile;
}

void profile_free(Profile *profile)
{
	struct ProfileTables *tables = profile->tables;
	symbol_cache_free(profile->symbol_cache);
	g_clear_pointer(&profile->inclusive_sums, inclusive_sums_free);
	InternTable *all[] = { &tables->events,	 &tables->images, &tables->functions,
			       &tables->frames,	 &tables->nodes,  &tables->process_keys,
			       &tables->threads, &tables->wakers, &tables->rows,
			       &tables->arcs };
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		intern_table_clear(all[i]);
	g_array_unref(tables->processes);
	g_string_chunk_free(tables->strings);
	g_free(tables);
	g_array_unref(profile->gaps);
	g_array_unref(profile->gap_causes);
	g_array_unref(profile->residents);
	g_ptr_array_unref(profile->damage);
	g_ptr_array_unref(profile->remarks);
	g_free(profile);
}

size_t profile_size(const Profile *profile)
{
	const struct ProfileTables *tables = profile->tables;
	const InternTable *large[] = { &tables->images,	      &tables->functions, &tables->frames,
				       &tables->nodes,	      &tables->threads,	  &tables->rows,
				       &tables->process_keys, &tables->arcs };
	size_t size = (size_t)profile->function_count * BYTES_OF_NAMES +
		      profile->process_count * sizeof(ProfileProcess);
	for (size_t i = 0; i < G_N_ELEMENTS(large); i++)
		size += intern_table_size(large[i]);
	size_t totals = 0;
	if (profile->inclusive_sums)
		inclusive_sums_totals(profile->inclusive_sums, &totals);
	return size + totals * (sizeof(InclusiveTotal) + 3 * sizeof(uint32_t));
}

const char *profile_intern(Profile *profile, const char *text)
{
	return text ? g_string_chunk_insert_const(profile->tables->strings, text) : NULL;
}

void profile_add_remark(Profile *profile, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	const char *remark = profile_intern(profile, text);
	if (profile->remarks->len < MOST_REMARKS &&
	    !g_ptr_array_find(profile->remarks, remark, NULL))
		g_ptr_array_add(profile->remarks, (char *)remark);
}

void profile_add_gap_cause(Profile *profile, const Gap *gap)
{
	GArray *causes = profile->gap_causes;
	for (size_t i = causes->len; i-- > 0;) {
		Gap *earlier = &g_array_index(causes, Gap, i);
		if (gap_continues(earlier, gap)) {
			earlier->range.end = MAX(earlier->range.end, gap->range.end);
			return;
		}
	}
	Gap kept = { gap->range, gap->reason, profile_intern(profile, gap->subject) };
	if (causes->len < MOST_GAP_CAUSES)
		g_array_append_val(causes, kept);
}

static bool wants(const Profile *profile, unsigned flags)
{
	return profile->detail.flags & flags;
}

uint32_t profile_add_event(Profile *profile, const ProfileEvent *event)
{
	InternTable *table = &profile->tables->events;
	const char *name = profile_intern(profile, event->name);
	uint32_t index = intern_table_add(table, &name);
	if (index == profile->event_count) {
		ProfileEvent *added = intern_table_item(table, index);
		*added = *event;
		added->name = name;
		added->unit = profile_intern(profile, event->unit);
		added->total = added->unfocused = added->idle = (Weight){ 0 };
	}
	profile->events = table->items;
	profile->event_count = table->count;
	return index;
}

static const char *build_id_text(Profile *profile, const Identity *identity)
{
	if (identity->kind != IDENTITY_BUILD_ID)
		return NULL;
	g_autofree char *text = identity_to_hex(identity);
	return profile_intern(profile, text);
}

uint32_t profile_add_image(Profile *profile, const ImageInfo *info)
{
	ZEROED(ImageInfo, key);
	key.kind = info->kind;
	key.path = profile_intern(profile, info->path ? info->path : UNKNOWN_NAME);
	key.identity.kind = info->identity.kind;
	key.identity.size = info->identity.size;
	memcpy(key.identity.bytes, info->identity.bytes, info->identity.size);
	key.machine = info->machine;
	key.mtime = info->mtime;
	key.size = info->size;
	key.embedded_offset = info->embedded_offset;
	key.start = info->start;
	key.end = info->end;
	key.holds_runtime = info->holds_runtime;
	key.segment_count = info->segment_count;
	memcpy(key.segments, info->segments, info->segment_count * sizeof(Segment));

	InternTable *table = &profile->tables->images;
	uint32_t index = intern_table_add(table, &key);
	if (index == profile->image_count) {
		ProfileImage *added = intern_table_item(table, index);
		added->name = profile_intern(profile, path_last_part(key.path));
		added->build_id = build_id_text(profile, &key.identity);
	}
	profile->images = table->items;
	profile->image_count = table->count;
	return index;
}

void profile_set_image_executable(Profile *profile, uint32_t image, const char *executable)
{
	ProfileImage *item = intern_table_item(&profile->tables->images, image);
	item->executable = profile_intern(profile, executable);
}

/* Whether its frames' offsets are a number for the function, times its size, plus a line. */
static bool is_numbered(const Profile *profile, uint32_t image, const Function *range)
{
	return profile->images[image].info.kind == IMAGE_RUNTIME && range->name && range->size &&
	       range->start % range->size == 0;
}

/* Each collector numbers a runtime's functions as it meets them. This is the same in every run. */
static uint32_t lasting_number(const Function *range)
{
	return g_str_hash(range->name) * 31 + g_str_hash(range->file ?: "") + range->first_line;
}

uint32_t profile_add_function(Profile *profile, uint32_t image, const Function *range)
{
	ZEROED(ProfileFunction, key);
	key.image = image;
	key.range.start = is_numbered(profile, image, range) ? lasting_number(range) * range->size
							     : range->start;
	key.range.size = range->size;
	key.range.name = profile_intern(profile, range->name);
	key.range.source = range->source;
	key.range.unnamed = range->name ? UNNAMED_UNKNOWN : range->unnamed;
	key.range.file = profile_intern(profile, range->file);
	key.range.first_line = range->first_line;

	InternTable *table = &profile->tables->functions;
	uint32_t index = intern_table_add(table, &key);
	profile->functions = table->items;
	profile->function_count = table->count;
	return index;
}

uint32_t profile_add_frame(Profile *profile, uint32_t function, uint64_t offset, bool is_return)
{
	bool exact = wants(profile, DETAIL_ADDRESSES);
	const ProfileFunction *holder = &profile->functions[function];
	if (is_numbered(profile, holder->image, &holder->range))
		offset = holder->range.start + offset % holder->range.size;
	ZEROED(ProfileFrame, key);
	key.function = function;
	key.is_return = exact && is_return;
	key.offset = exact ? offset : holder->range.start;

	InternTable *table = &profile->tables->frames;
	uint32_t index = intern_table_add(table, &key);
	profile->frames = table->items;
	profile->frame_count = table->count;
	return index;
}

uint32_t profile_add_marker_frame(Profile *profile, const char *name)
{
	uint32_t image =
		profile_add_image(profile, &(ImageInfo){ .kind = IMAGE_NAMES, .path = name });
	Function function = { .name = name, .source = NAMES_IMPORTED };
	return profile_add_frame(profile, profile_add_function(profile, image, &function), 0,
				 false);
}

uint32_t profile_add_node(Profile *profile, uint32_t parent, uint32_t frame)
{
	InternTable *table = &profile->tables->nodes;
	uint32_t index = intern_table_add(table, &(ProfileNode){ parent, frame });
	profile->nodes = table->items;
	profile->node_count = table->count;
	return index;
}

uint32_t profile_add_process(Profile *profile, const ProfileProcess *process)
{
	ProfileProcess kept = { .pid = UNKNOWN_ID, .parent = NO_INDEX };
	if (wants(profile, DETAIL_PID)) {
		kept = *process;
		kept.arguments = profile_intern(profile, process->arguments);
		kept.comm = profile_intern(profile, process->comm);
	}
	kept.host = wants(profile, DETAIL_HOST) ? profile_intern(profile, process->host) : NULL;
	if (wants(profile, DETAIL_PID | DETAIL_EXECUTABLE))
		kept.executable = profile_intern(profile, process->executable);

	ProcessKey key = { kept.host, kept.start_time ? NULL : kept.executable, kept.start_time,
			   kept.pid, kept.exec_number };
	GArray *processes = profile->tables->processes;
	uint32_t index = intern_table_add(&profile->tables->process_keys, &key);
	if (index == processes->len)
		g_array_append_val(processes, kept);
	ProfileProcess *known = &g_array_index(processes, ProfileProcess, index);
	known->executable = known->executable ? known->executable : kept.executable;
	known->arguments = known->arguments ? known->arguments : kept.arguments;
	known->comm = known->comm ? known->comm : kept.comm;
	profile->processes = &g_array_index(processes, ProfileProcess, 0);
	profile->process_count = processes->len;
	return index;
}

void profile_name_owners(Profile *profile, ProfileThread *thread, const char *host_name)
{
	if (wants(profile, DETAIL_SERVICE)) {
		g_autofree char *service = cgroup_service(thread->cgroup, host_name);
		thread->service = profile_intern(profile, service);
	}
	if (wants(profile, DETAIL_USER) && !thread->user) {
		CgroupIds ids = cgroup_ids(thread->cgroup);
		thread->user = *ids.uid ? profile_intern(profile, ids.uid) : NULL;
	}
}

static uint32_t add_thread(Profile *profile, const ProfileThread *thread, unsigned flags)
{
	ProfileThread key = {
		.process = thread->process,
		.tid = flags & DETAIL_TID ? thread->tid : UNKNOWN_ID,
		.comm = flags & DETAIL_COMM ? profile_intern(profile, thread->comm) : NULL,
		.cgroup = flags & DETAIL_CGROUP ? profile_intern(profile, thread->cgroup) : NULL,
		.service = flags & DETAIL_SERVICE ? profile_intern(profile, thread->service) : NULL,
		.user = flags & DETAIL_USER ? profile_intern(profile, thread->user) : NULL,
		.waker = thread->waker,
	};
	InternTable *table = &profile->tables->threads;
	uint32_t index = intern_table_add(table, &key);
	profile->threads = table->items;
	profile->thread_count = table->count;
	return index;
}

uint32_t profile_add_thread(Profile *profile, const ProfileThread *thread)
{
	return add_thread(profile, thread, profile->detail.flags);
}

uint32_t profile_add_waiting_thread(Profile *profile, const ProfileThread *thread)
{
	unsigned more = wants(profile, DETAIL_WAITING_THREADS) ? DETAIL_COMM | DETAIL_TID : 0;
	return add_thread(profile, thread, profile->detail.flags | more);
}

uint32_t profile_add_waker(Profile *profile, const ProfileWaker *waker)
{
	ProfileWaker key = *waker;
	key.comm = profile_intern(profile, waker->comm);
	key.executable = profile_intern(profile, waker->executable);
	InternTable *table = &profile->tables->wakers;
	uint32_t index = intern_table_add(table, &key);
	profile->wakers = table->items;
	profile->waker_count = table->count;
	return index;
}

uint32_t profile_add_row(Profile *profile, const ProfileRow *row)
{
	int64_t bucket = profile->detail.bucket_length;
	ZEROED(ProfileRow, key);
	key.time = bucket ? row->time - row->time % bucket : 0;
	key.event = row->event;
	key.thread = row->thread;
	key.stack = row->stack;
	key.cpu = wants(profile, DETAIL_CPU) ? row->cpu : UNKNOWN_ID;
	key.run = wants(profile, DETAIL_RUN) ? row->run : 0;
	key.wait = wants(profile, DETAIL_WAIT) || row->wait == WAIT_NONE ? row->wait : WAIT_OTHER;
	key.cut = wants(profile, DETAIL_STACKS) ? row->cut : CUT_NONE;
	key.idle = row->idle;

	InternTable *table = &profile->tables->rows;
	uint32_t index = intern_table_add(table, &key);
	ProfileRow *sum = intern_table_item(table, index);
	weight_add(&sum->weight, row->weight);
	sum->longest_ms = MAX(sum->longest_ms, row->longest_ms);
	ProfileEvent *event = intern_table_item(&profile->tables->events, row->event);
	weight_add(&event->total, row->weight);
	profile->rows = table->items;
	profile->row_count = table->count;
	return index;
}

void profile_add_unfocused(Profile *profile, uint32_t event, Weight weight)
{
	if (event != NO_INDEX)
		weight_add(&((ProfileEvent *)profile->tables->events.items)[event].unfocused,
			   weight);
}

void profile_leave_out_idle(Profile *profile, uint32_t event, Weight weight)
{
	weight_add(&((ProfileEvent *)profile->tables->events.items)[event].idle, weight);
}

void profile_add_arc(Profile *profile, const ProfileArc *arc)
{
	ZEROED(ProfileArc, key);
	key.event = arc->event;
	key.thread = arc->thread;
	key.cpu = wants(profile, DETAIL_CPU) ? arc->cpu : UNKNOWN_ID;
	key.caller = arc->caller;
	key.callee = arc->callee;

	InternTable *table = &profile->tables->arcs;
	ProfileArc *sum = intern_table_item(table, intern_table_add(table, &key));
	weight_add(&sum->weight, arc->weight);
	profile->arcs = table->items;
	profile->arc_count = table->count;
}

static void empty_table(InternTable *table)
{
	g_auto(InternTable) old = *table;
	*table = intern_table_make(old.item_size, old.key_size);
}

void profile_replace_events(Profile *profile, const ProfileEvent *event)
{
	empty_table(&profile->tables->events);
	empty_table(&profile->tables->rows);
	empty_table(&profile->tables->arcs);
	profile->event_count = profile->row_count = profile->arc_count = 0;
	profile_add_event(profile, event);
}

void profile_set_total(Profile *profile, uint32_t event, Weight total)
{
	((ProfileEvent *)intern_table_item(&profile->tables->events, event))->total = total;
}

/* The event is part of each item's key, so the items are put in a new table. */
static void swap_events_in(InternTable *table, size_t event_offset, uint32_t a, uint32_t b)
{
	g_auto(InternTable) old = *table;
	*table = intern_table_make(old.item_size, old.key_size);
	for (uint32_t i = 0; i < old.count; i++) {
		char *item = intern_table_item(&old, i);
		uint32_t *event = (uint32_t *)(item + event_offset);
		*event = *event == a ? b : *event == b ? a : *event;
		intern_table_put(table, item);
	}
}

void profile_put_event_first(Profile *profile, uint32_t event)
{
	struct ProfileTables *tables = profile->tables;
	g_auto(InternTable) old = tables->events;
	tables->events = intern_table_make(old.item_size, old.key_size);
	for (uint32_t i = 0; i < old.count; i++)
		intern_table_put(&tables->events, intern_table_item(&old, i == 0       ? event
									  : i == event ? 0
										       : i));
	swap_events_in(&tables->rows, offsetof(ProfileRow, event), 0, event);
	swap_events_in(&tables->arcs, offsetof(ProfileArc, event), 0, event);
	profile->events = tables->events.items;
	profile->rows = tables->rows.items;
	profile->arcs = tables->arcs.items;
}
