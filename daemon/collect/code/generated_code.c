#include "daemon/collect/clock.h"
#include "daemon/collect/code/generated_parts.h"
#include "daemon/collect/named_image.h"
#include "daemon/collect/proc_files.h"

/* Reading a dump again for each sample would cost more than keeping it. */
#define DUMP_IN_USE (2 * SECOND)

void generated_code_drop_images(GeneratedCode *code)
{
	budget_remove(code->codes->load_context->budget, &code->names_item);
	if (g_steal_pointer(&code->sampled_link.data))
		g_queue_unlink(&code->codes->sampled, &code->sampled_link);
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++) {
		g_clear_pointer(&code->images[kind], image_unref);
		code->names[kind] = NULL;
	}
}

/* `files` is still set only at the end of a run: otherwise a loader has closed it. */
static void clear_code(void *data)
{
	GeneratedCode *code = data;
	budget_remove(code->codes->load_context->budget, &code->indexes);
	generated_code_drop_images(code);
	g_clear_pointer(&code->work.dump, free_dump_record);
	g_clear_pointer(&code->files, generated_files_free);
	g_clear_pointer(&code->origin, code_origin_unref);
}

void generated_code_unref(GeneratedCode *code)
{
	g_rc_box_release_full(code, clear_code);
}

static void promise_names(GeneratedCode *code)
{
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		if (code->names[kind]) {
			found_names_promise(code->names[kind]);
			code->work.name = true;
		}
	code->has_new_frames = false;
}

void generated_code_retire_images(GeneratedCode *code)
{
	if (code->has_new_frames)
		promise_names(code);
	generated_code_start_job(code);
	generated_code_drop_images(code);
}

void generated_codes_find_names(GeneratedCodes *codes)
{
	for (GList *link = codes->sampled.head, *next; link; link = next) {
		next = link->next;
		GeneratedCode *code = link->data;
		if (code->files) {
			promise_names(code);
			generated_code_start_job(code);
		}
	}
}

void generated_codes_close(GeneratedCodes *codes, uint64_t time)
{
	for (GeneratedCode *code;
	     (code = g_queue_peek_head(&codes->ended)) && code->ended_at < time;) {
		promise_names(code);
		code->work.close = true;
		generated_code_start_job(code);
		generated_code_unref(g_queue_pop_head(&codes->ended));
	}
}

static void evict_names(void *data)
{
	GeneratedCode *code = data;
	if (!code->busy_since)
		generated_code_retire_images(code);
}

static void evict_indexes(void *data)
{
	GeneratedCode *code = data;
	if (code->busy_since || (code->has_dump && clock_now() < code->sampled_at + DUMP_IN_USE))
		return;
	if (code->has_dump)
		generated_code_retire_images(code);
	budget_remove(code->codes->load_context->budget, &code->indexes);
	code->work.drop_indexes = true;
	generated_code_start_job(code);
}

GeneratedCode *generated_code_new(GeneratedCodes *codes, uint32_t pid, const GeneratedCode *parent)
{
	const Machine *machine = codes->load_context->machine;
	GeneratedCode *code = g_rc_box_new(GeneratedCode);
	*code = (GeneratedCode){
		.codes = codes,
		.origin = code_origin_new(machine->procfs, pid, parent ? parent->origin : NULL),
		.indexes = { evict_indexes, code },
		.is_attached = machine->replay != NULL,
		.has_sought_map = machine->replay != NULL,
		.names_item = { evict_names, code },
	};
	code->files = generated_files_new(code->origin, machine->replay);
	return code;
}

void generated_code_attach(GeneratedCode *code)
{
	code->work.attach |= !code->is_attached;
	code->is_attached = true;
	generated_code_start_job(code);
}

void generated_code_end(GeneratedCode *code)
{
	if (code->ended_at)
		return;
	code->ended_at = clock_now();
	g_queue_push_tail(&code->codes->ended, g_rc_box_acquire(code));
	/* Whoever started the process may remove its perf map next, so look up the names now. */
	promise_names(code);
	generated_code_start_job(code);
}

bool generated_code_is_dump(const char *path)
{
	const char *name = strrchr(path, '/');
	return name && g_str_has_prefix(name, "/jit-") && g_str_has_suffix(name, ".dump");
}

void generated_code_add_dump(GeneratedCode *code, const MapRecord *dump)
{
	if (code->work.dump)
		return;
	char *path = g_strdup(dump->file.path);
	proc_path_trim(path);
	code->work.dump = g_memdup2(dump, sizeof *dump);
	code->work.dump->file.path = path;
	code->has_dump = true;
	generated_code_start_job(code);
}

bool generated_code_is_listed(const GeneratedCode *code)
{
	return code->has_dump || code->has_map;
}

static Jitdump *dump_read_past(const GeneratedCode *code, uint64_t time)
{
	Jitdump *dump = code->files && !code->busy_since ? generated_files_dump(code->files) : NULL;
	return dump && jitdump_read_at(dump) > time ? dump : NULL;
}

bool generated_code_is_ready(GeneratedCode *code, uint64_t time)
{
	/* Whether there is a map decides whether a runtime's frames take the place of this code. */
	bool wants_dump = code->has_dump && !dump_read_past(code, time);
	if (!code->files || (code->has_sought_map && !wants_dump))
		return true;
	if (code->busy_since)
		return clock_now() > code->busy_since + LOADING_DEADLINE;
	code->work.find_map = !code->has_sought_map;
	code->work.read_dump = wants_dump;
	generated_code_start_job(code);
	return false;
}

static Image *image_of(GeneratedCode *code, MemoryKind kind)
{
	/* The path has no pid in it, so that two runs can be compared. */
	static const ImageInfo info = { .kind = IMAGE_JIT, .path = "[jit]" };
	if (code->images[kind])
		return code->images[kind];
	if (!code->files)
		return code->images[kind] = named_image_without_names(&info, UNNAMED_NOT_FOUND);
	if (!code->sampled_link.data) {
		code->sampled_link.data = code;
		g_queue_push_tail_link(&code->codes->sampled, &code->sampled_link);
	}
	return code->images[kind] = found_names_image_new(&info, code->codes->load_context->demand,
							  &code->names[kind]);
}

void generated_code_place(GeneratedCode *code, MemoryKind kind, uint64_t time, Frame *frames,
			  size_t count)
{
	Image *image = image_of(code, kind);
	Jitdump *dump = dump_read_past(code, time);
	for (size_t i = 0; i < count; i++) {
		uint64_t address = frames[i].offset & JITDUMP_ADDRESS_MASK;
		frames[i].image = image;
		frames[i].offset = dump		    ? jitdump_key(dump, address, time)
				   : code->has_dump ? address | JITDUMP_UNKNOWN_TIME
						    : address;
	}
	code->has_new_frames |=
		code->names[kind] && found_names_ask(code->names[kind], frames, count);
	code->sampled_at = time;
	budget_touch(code->codes->load_context->budget, &code->names_item);
}
