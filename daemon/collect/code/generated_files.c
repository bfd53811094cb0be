#include "daemon/collect/code/generated_files.h"

#include "libsample/image/perf_map.h"

/* The files of one process. */
typedef struct {
	const CodeOrigin *origin;
	PerfMap *map;
	FileStamp map_stamp;
	UnnamedReason map_failure;
	Jitdump *dump;
} ProcessFiles;

struct GeneratedFiles {
	CodeOrigin *origin;
	const Replay *replay;
	size_t count;
	ProcessFiles listings[]; /* its own, and then its ancestors' */
};

GeneratedFiles *generated_files_new(CodeOrigin *origin, const Replay *replay)
{
	size_t count = 0;
	for (const CodeOrigin *next = origin; next; next = code_origin_parent(next))
		count++;
	GeneratedFiles *files = g_malloc0(sizeof *files + count * sizeof(ProcessFiles));
	files->origin = code_origin_ref(origin);
	files->replay = replay;
	for (const CodeOrigin *next = origin; next; next = code_origin_parent(next))
		files->listings[files->count++].origin = next;
	return files;
}

Jitdump *generated_files_dump(const GeneratedFiles *files)
{
	return files->listings[0].dump;
}

bool generated_files_have_map(const GeneratedFiles *files)
{
	return files->listings[0].map != NULL;
}

size_t generated_files_memory(const GeneratedFiles *files)
{
	size_t bytes = 0;
	for (size_t i = 0; i < files->count; i++) {
		const ProcessFiles *listing = &files->listings[i];
		bytes += (listing->map ? perf_map_memory(listing->map) : 0) +
			 (listing->dump ? jitdump_memory(listing->dump) : 0);
	}
	return bytes;
}

void generated_files_drop_indexes(GeneratedFiles *files)
{
	for (size_t i = 0; i < files->count; i++) {
		ProcessFiles *listing = &files->listings[i];
		perf_map_free(listing->map);
		jitdump_free(listing->dump);
		*listing = (ProcessFiles){ .origin = listing->origin };
	}
}

void generated_files_free(GeneratedFiles *files)
{
	generated_files_drop_indexes(files);
	code_origin_unref(files->origin);
	g_free(files);
}

static void read_dump(ProcessFiles *listing)
{
	int fd = listing->dump ? -1 : code_origin_open_dump(listing->origin);
	if (fd >= 0)
		listing->dump = jitdump_new(fd);
	if (listing->dump)
		jitdump_update(listing->dump);
}

void generated_files_read_dump(GeneratedFiles *files)
{
	read_dump(&files->listings[0]);
}

static void open_map(const GeneratedFiles *files, ProcessFiles *listing)
{
	const Replay *replay = files->replay;
	int fd = -1;
	if (!replay) {
		fd = code_origin_open_map(listing->origin, &listing->map_stamp,
					  &listing->map_failure);
	} else if (!listing->map) {
		fd = replay->open_perf_map(replay->context, code_origin_pid(listing->origin));
		listing->map_failure = fd < 0 ? UNNAMED_NO_MAP : UNNAMED_UNKNOWN;
	}
	if (fd < 0)
		return;
	perf_map_free(listing->map);
	listing->map = perf_map_new(fd);
	listing->map_stamp = file_stamp_of(fd);
	listing->map_failure = UNNAMED_UNKNOWN;
}

void generated_files_find_map(GeneratedFiles *files)
{
	open_map(files, &files->listings[0]);
}

/* The keys that one round answers, by MemoryKind. NULL where there are no names. */
typedef struct {
	GArray *fresh[MEMORY_KINDS], *all[MEMORY_KINDS];
} Keys;

/* Brings the first `count` perf maps up to date. True if any has changed. */
static bool read_maps(GeneratedFiles *files, size_t count, const Keys *keys)
{
	g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		for (guint i = 0; keys->all[kind] && i < keys->all[kind]->len; i++) {
			uint64_t key = g_array_index(keys->all[kind], uint64_t, i);
			g_array_append_vals(addresses, &(uint64_t){ key & JITDUMP_ADDRESS_MASK },
					    1);
		}
	g_array_sort(addresses, addresses_compare);
	bool changed = false;
	for (size_t i = 0; i < count; i++)
		if (files->listings[i].map)
			changed |= perf_map_update(
				files->listings[i].map,
				(Addresses){ (uint64_t *)addresses->data, addresses->len });
	return changed;
}

/* A perf map has no times, so a child uses only the entries that its ancestor never replaced. */
static bool find_inherited(const GeneratedFiles *files, const ProcessFiles *listing,
			   uint64_t address, Function *function)
{
	return ((listing->dump && jitdump_find_only(listing->dump, address, function)) ||
		(listing->map && perf_map_find_only(listing->map, address, function))) &&
	       !code_origins_differ(files->origin, listing->origin, function->start,
				    function->size);
}

static UnnamedReason why_unlisted(const ProcessFiles *listing)
{
	if ((listing->map && perf_map_is_over_limit(listing->map)) ||
	    (listing->dump && jitdump_is_over_limit(listing->dump)))
		return UNNAMED_OVER_LIMIT;
	return listing->map || listing->dump ? UNNAMED_NOT_IN_MAP : listing->map_failure;
}

/* The name is valid until the next call. */
static Function find(const GeneratedFiles *files, MemoryKind kind, uint64_t key)
{
	const ProcessFiles *own = &files->listings[0];
	uint64_t address = key & JITDUMP_ADDRESS_MASK;
	Function function;
	if (own->dump && jitdump_find(own->dump, key, &function))
		return function;
	bool found = own->map && perf_map_find(own->map, address, &function);
	UnnamedReason why = why_unlisted(own);
	for (size_t i = 1; !found && kind == MEMORY_INHERITED && i < files->count; i++) {
		found = find_inherited(files, &files->listings[i], address, &function);
		why = why == UNNAMED_NO_MAP ? why_unlisted(&files->listings[i]) : why;
	}
	if (!found)
		return (Function){ .unnamed = why };
	function.start |= key & ~JITDUMP_ADDRESS_MASK;
	return function;
}

static bool answer(const GeneratedFiles *files, MemoryKind kind, FoundNames *names,
		   const GArray *keys)
{
	bool replaced = false;
	Function found = { 0 };
	for (guint i = 0; i < keys->len; i++) {
		uint64_t key = g_array_index(keys, uint64_t, i);
		/* What an ancestor lists may lie under code of the child's own. */
		if (kind == MEMORY_INHERITED || key - found.start >= found.size)
			found = find(files, kind, key);
		replaced |= found_names_answer(names, key, &found);
	}
	return replaced;
}

/* A map that has been deleted gives its last names now, and is then let go. */
static void close_deleted_map(ProcessFiles *listing)
{
	if (listing->map && listing->map_failure) {
		g_clear_pointer(&listing->map, perf_map_free);
		listing->map_stamp = (FileStamp){ 0 };
	}
}

bool generated_files_find_names(GeneratedFiles *files, FoundNames *names[MEMORY_KINDS])
{
	size_t count = names[MEMORY_INHERITED] ? files->count : 1;
	bool has_map = false, changed = false, replaced = false;
	for (size_t i = 0; i < count; i++) {
		open_map(files, &files->listings[i]);
		read_dump(&files->listings[i]);
		has_map |= files->listings[i].map != NULL;
		changed |= files->listings[i].dump != NULL;
	}
	Keys keys = { 0 };
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		if (names[kind]) {
			keys.fresh[kind] = found_names_offsets(names[kind], false);
			keys.all[kind] =
				has_map || changed ? found_names_offsets(names[kind], true) : NULL;
		}
	changed |= has_map && read_maps(files, count, &keys);
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		if (names[kind]) {
			replaced |= answer(files, kind, names[kind],
					   changed ? keys.all[kind] : keys.fresh[kind]);
			found_names_publish(names[kind]);
			g_clear_pointer(&keys.fresh[kind], g_array_unref);
			g_clear_pointer(&keys.all[kind], g_array_unref);
		}
	for (size_t i = 0; i < count; i++)
		close_deleted_map(&files->listings[i]);
	return replaced;
}
