#include "daemon/collect/generated.h"

#include "daemon/collect/clock.h"
#include "daemon/collect/code/file_opener.h"
#include "daemon/collect/named_image.h"
#include "daemon/collect/proc_files.h"

/* Reading a dump again for each sample would cost more than keeping it. */
#define DUMP_IN_USE (2 * SECOND)

/* What the next loader is to do. */
typedef struct {
	bool attach, read_dump, name, shed, close;
	MapRecord *dump; /* to be opened; it owns its path */
} Work;

struct GeneratedCode {
	GeneratedCodes *codes;
	CodeOrigin *origin;    /* NULL once its files are closed */
	GeneratedFiles *files; /* likewise */
	BudgetItem indexes;
	bool is_attached, has_dump;

	Image *images[MEMORY_KINDS]; /* NULL until needed. Evicting the names starts others */
	FoundNames *names[MEMORY_KINDS];
	bool has_new_frames;
	uint64_t sampled_at, ended_at;
	BudgetItem names_item;
	GList sampled_link;

	Work work;
	uint64_t busy_since; /* 0 unless a loader has `files` */
};

typedef struct {
	GeneratedCode *code; /* only for finishing */
	CodeOrigin *origin;
	GeneratedFiles *files;
	char *procfs;
	Work work;
	FoundNames *names[MEMORY_KINDS];
	Image *images[MEMORY_KINDS]; /* which keep those */
	bool replaced;
} Visit;

static void free_dump_record(MapRecord *dump)
{
	g_free((char *)dump->file.path);
	g_free(dump);
}

static void drop_images(GeneratedCode *code)
{
	budget_remove(code->codes->loading->budget, &code->names_item);
	if (g_steal_pointer(&code->sampled_link.data))
		g_queue_unlink(&code->codes->sampled, &code->sampled_link);
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++) {
		g_clear_pointer(&code->images[kind], image_unref);
		code->names[kind] = NULL;
	}
}

/* The files are still there only at the end of a run. */
static void clear_code(void *data)
{
	GeneratedCode *code = data;
	budget_remove(code->codes->loading->budget, &code->indexes);
	drop_images(code);
	g_clear_pointer(&code->work.dump, free_dump_record);
	g_clear_pointer(&code->files, generated_files_free);
	g_clear_pointer(&code->origin, code_origin_unref);
}

void generated_code_unref(GeneratedCode *code)
{
	g_rc_box_release_full(code, clear_code);
}

static void open_dump(const Visit *visit)
{
	const MapRecord *dump = visit->work.dump;
	FileUse use = { .pid = code_origin_pid(visit->origin),
			.tid = dump->tid,
			.start = dump->start,
			.end = dump->end };
	int fd = file_opener_open(visit->procfs, &dump->file, &use, NULL).fd;
	if (fd >= 0)
		code_origin_add_dump(visit->origin, fd);
}

static void run_visit(void *data)
{
	Visit *visit = data;
	const Work *work = &visit->work;
	if (work->shed)
		generated_files_shed(visit->files);
	if (work->attach)
		code_origin_attach(visit->origin);
	if (work->dump)
		open_dump(visit);
	if (work->read_dump)
		generated_files_read_dump(visit->files);
	if (work->name)
		visit->replaced = generated_files_name(visit->files, visit->names);
	if (work->close) {
		generated_files_free(visit->files);
		code_origin_unref(visit->origin);
	}
}

static void note_memory(GeneratedCode *code)
{
	Budget *budget = code->codes->loading->budget;
	size_t bytes = code->files ? generated_files_memory(code->files) : 0;
	if (bytes)
		budget_set(budget, &code->indexes, bytes);
	else
		budget_remove(budget, &code->indexes);
	bytes = 0;
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		bytes += code->names[kind] ? found_names_memory(code->names[kind]) : 0;
	if (bytes)
		budget_set(budget, &code->names_item, bytes);
}

static void start_visit(GeneratedCode *code);

static void promise_names(GeneratedCode *code)
{
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		if (code->names[kind]) {
			found_names_promise(code->names[kind]);
			code->work.name = true;
		}
	code->has_new_frames = false;
}

/* While no loader is at it. The writer keeps the images for as long as it needs their names. */
static void retire_images(GeneratedCode *code)
{
	if (code->has_new_frames)
		promise_names(code);
	start_visit(code);
	drop_images(code);
}

static void finish_visit(void *data)
{
	g_autofree Visit *visit = data;
	GeneratedCode *code = visit->code;
	code->busy_since = 0;
	if (visit->work.read_dump && code->files && !generated_files_dump(code->files) &&
	    !code->work.dump)
		code->has_dump = false;
	/* The writer names a frame once, so new code at an old address needs a new image. */
	if (visit->replaced)
		retire_images(code);
	if (!code->busy_since)
		note_memory(code);
	start_visit(code);
	for (size_t kind = 0; kind < MEMORY_KINDS; kind++)
		g_clear_pointer(&visit->images[kind], image_unref);
	g_clear_pointer(&visit->work.dump, free_dump_record);
	g_free(visit->procfs);
	generated_code_unref(code);
}

static void start_visit(GeneratedCode *code)
{
	static const JobKind kind = { run_visit, finish_visit };
	Work work = code->work;
	if (code->busy_since || !code->files ||
	    !(work.attach || work.dump || work.read_dump || work.name || work.shed || work.close))
		return;
	const Loading *loading = code->codes->loading;
	Visit *visit = g_new(Visit, 1);
	*visit = (Visit){ g_rc_box_acquire(code), code->origin, code->files,
			  g_strdup(loading->machine->procfs), .work = work };
	for (size_t i = 0; work.name && i < MEMORY_KINDS; i++) {
		visit->images[i] = code->images[i] ? image_ref(code->images[i]) : NULL;
		visit->names[i] = code->names[i];
	}
	if (work.close) {
		drop_images(code);
		code->origin = NULL;
		code->files = NULL;
	}
	code->work = (Work){ 0 };
	code->busy_since = clock_now();
	loader_submit(loading->loader, &kind, visit);
}

void generated_codes_name(GeneratedCodes *codes)
{
	for (GList *link = codes->sampled.head, *next; link; link = next) {
		next = link->next;
		GeneratedCode *code = link->data;
		if (code->files) {
			promise_names(code);
			start_visit(code);
		}
	}
}

void generated_codes_close(GeneratedCodes *codes, uint64_t time)
{
	for (GeneratedCode *code;
	     (code = g_queue_peek_head(&codes->ended)) && code->ended_at < time;) {
		promise_names(code);
		code->work.close = true;
		start_visit(code);
		generated_code_unref(g_queue_pop_head(&codes->ended));
	}
}

static void evict_names(void *data)
{
	GeneratedCode *code = data;
	if (!code->busy_since)
		retire_images(code);
}

static void evict_indexes(void *data)
{
	GeneratedCode *code = data;
	if (code->busy_since || (code->has_dump && clock_now() < code->sampled_at + DUMP_IN_USE))
		return;
	if (code->has_dump)
		retire_images(code);
	budget_remove(code->codes->loading->budget, &code->indexes);
	code->work.shed = true;
	start_visit(code);
}

GeneratedCode *generated_code_new(GeneratedCodes *codes, uint32_t pid, const GeneratedCode *parent)
{
	const Machine *machine = codes->loading->machine;
	GeneratedCode *code = g_rc_box_new(GeneratedCode);
	*code = (GeneratedCode){
		.codes = codes,
		.origin = code_origin_new(machine->procfs, pid, parent ? parent->origin : NULL),
		.indexes = { evict_indexes, code },
		.is_attached = machine->replay != NULL,
		.names_item = { evict_names, code },
	};
	code->files = generated_files_new(code->origin, machine->replay);
	return code;
}

void generated_code_attach(GeneratedCode *code)
{
	code->work.attach |= !code->is_attached;
	code->is_attached = true;
	start_visit(code);
}

void generated_code_end(GeneratedCode *code)
{
	if (code->ended_at)
		return;
	code->ended_at = clock_now();
	g_queue_push_tail(&code->codes->ended, g_rc_box_acquire(code));
	/* Whoever started it may remove its map next. */
	promise_names(code);
	start_visit(code);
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
	start_visit(code);
}

static Jitdump *dump_read_past(const GeneratedCode *code, uint64_t time)
{
	Jitdump *dump = code->files && !code->busy_since ? generated_files_dump(code->files) : NULL;
	return dump && jitdump_read_at(dump) > time ? dump : NULL;
}

bool generated_code_is_ready(GeneratedCode *code, uint64_t time)
{
	if (!code->has_dump || !code->files || dump_read_past(code, time))
		return true;
	if (code->busy_since)
		return clock_now() > code->busy_since + LOADING_DEADLINE;
	code->work.read_dump = true;
	start_visit(code);
	return false;
}

static Image *image_of(GeneratedCode *code, MemoryKind kind)
{
	/* With no pid in the path, two runs compare. */
	static const ImageInfo info = { .kind = IMAGE_JIT, .path = "[jit]" };
	if (code->images[kind])
		return code->images[kind];
	if (!code->files)
		return code->images[kind] = named_image_without_names(&info, UNNAMED_NOT_FOUND);
	if (!code->sampled_link.data) {
		code->sampled_link.data = code;
		g_queue_push_tail_link(&code->codes->sampled, &code->sampled_link);
	}
	return code->images[kind] = found_names_image_new(&info, code->codes->loading->demand,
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
	budget_touch(code->codes->loading->budget, &code->names_item);
}
