/*
 * scripted_session DIR HOST writes the samples that stdin lists, so that a test knows every total
 * and can hold a file open. Fields end in NUL, so they may hold any other byte:
 *
 *   sample SECONDS WAIT PID TID PARENT COMM CGROUP EXECUTABLE COUNT WEIGHT TRUNCATED DEPTH,
 *          and DEPTH times IMAGE FUNCTION
 *   lasting NS MS       the next sample is NS of one wait, whose whole length is MS
 *   waker PID TID PARENT COMM CGROUP EXECUTABLE DEPTH, and frames: who ended the next sample
 *   sampling SECONDS SECONDS
 *   fact KEY VALUE
 *   lose SECONDS COUNT
 *   gap SECONDS SECONDS REASON SUBJECT
 *   vitals SECONDS SECONDS CGROUP, and a value for each Vital. An empty CGROUP is the host
 *   entry KIND SECONDS SECONDS COUNT SIGNAL AMOUNT, and twice PID COMM CGROUP
 *   flush               which prints a line when it is done
 *
 * Frames come leaf first. A sample with a WAIT is of off-cpu, and others of cpu-clock. PARENT is
 * the pid of an earlier sample, or 0. A file covers ten minutes. Each use adds a run to DIR.
 * With a third argument, off-cpu is shown only on request.
 *
 * An IMAGE such as [python] is a runtime's, and its FUNCTION is NAME|FILE|FIRST_LINE|LINE. One that
 * ends in "vm" is an interpreter. The FUNCTION ?N is code without a name, for the reason N.
 * PATH#buildXX has a build-id of that one byte.
 */
#include "libsample/store/writer.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	PERIOD = 20000000,
	MOST_LINES = 1000
};

typedef struct {
	Writer *writer;
	GHashTable *images;
	GHashTable *processes; /* the latest of each pid */
	GPtrArray *names;      /* a function starts at MOST_LINES times its index here */
	Sample next;	       /* what is known of the next sample so far */
} Script;

static const char *next_text(void)
{
	g_autofree char *field = NULL;
	size_t room = 0;
	return getdelim(&field, &room, '\0', stdin) > 0 ? g_intern_string(field) : NULL;
}

static uint64_t next_number(void)
{
	return strtoull(next_text(), NULL, 10);
}

static Function function_of(const Image *image, const char *text)
{
	if (*text == '?')
		return (Function){ .unnamed = strtoul(text + 1, NULL, 10) };
	if (image->info.kind != IMAGE_RUNTIME)
		return (Function){ .size = 1, .name = text, .source = NAMES_SYMTAB };
	g_auto(GStrv) parts = g_strsplit(text, "|", 0);
	return (Function){ .size = MOST_LINES,
			   .name = g_intern_string(parts[0]),
			   .source = NAMES_RUNTIME,
			   .file = g_intern_string(parts[1]),
			   .first_line = strtoul(parts[2], NULL, 10) };
}

static void find_functions(Image *image, const uint64_t *offsets, size_t count, Function *functions,
			   void *names)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t index = offsets[i] / MOST_LINES;
		functions[i] = function_of(image, ((GPtrArray *)names)->pdata[index]);
		functions[i].start = functions[i].size ? index * MOST_LINES : 0;
	}
}

static Frame next_frame(Script *script)
{
	const char *path = next_text();
	ImageInfo info = { .kind = *path == '[' ? IMAGE_RUNTIME : IMAGE_USER,
			   .path = path,
			   .holds_runtime = g_str_has_suffix(path, "vm") };
	if (g_str_equal(path, "[kernel]"))
		info.kind = IMAGE_KERNEL;
	g_auto(GStrv) parts = g_strsplit(path, "#build", 2);
	if (parts[0] && parts[1]) {
		info.path = parts[0];
		info.identity = (Identity){ IDENTITY_BUILD_ID, 1, { strtoul(parts[1], NULL, 16) } };
	}
	if (!g_hash_table_contains(script->images, path))
		g_hash_table_insert(script->images, (char *)path, image_new(&info, NULL, NULL));
	const char *name = next_text();
	uint64_t line = 0;
	if (info.kind == IMAGE_RUNTIME) {
		const char *last = strrchr(name, '|');
		g_autofree char *function = g_strndup(name, last - name);
		line = strtoul(last + 1, NULL, 10);
		name = g_intern_string(function);
	}
	unsigned index = script->names->len;
	if (!g_ptr_array_find(script->names, name, &index))
		g_ptr_array_add(script->names, (char *)name);
	return (Frame){ g_hash_table_lookup(script->images, path), index * MOST_LINES + line,
			false };
}

static TimeRange next_range(void)
{
	int64_t start = (int64_t)next_number() * NS_PER_SECOND;
	return (TimeRange){ start, (int64_t)next_number() * NS_PER_SECOND };
}

static void add_gap(Script *script)
{
	Gap gap = { .range = next_range() };
	gap.reason = next_number();
	gap.subject = next_text();
	writer_add_gap(script->writer, &gap);
}

static void add_vitals(Script *script)
{
	VitalReading reading = { next_range(), .known = (1U << VITAL_COUNT) - 1 };
	reading.cgroup = next_text();
	for (Vital vital = 0; vital < VITAL_COUNT; vital++)
		reading.values[vital] = next_number();
	writer_add_vitals(script->writer, &reading);
}

static Party next_party(void)
{
	Party party = { .pid = next_number() };
	party.comm = next_text();
	party.cgroup = next_text();
	return party;
}

static void add_entry(Script *script)
{
	LogEntry entry = { .kind = next_number() };
	entry.when = next_range();
	entry.when.end = MAX(entry.when.end, entry.when.start + 1);
	entry.count = next_number();
	entry.signal = next_number();
	entry.amount = next_number();
	entry.subject = next_party();
	entry.other = next_party();
	entry.origin = entry.other.pid ? ORIGIN_OTHER : ORIGIN_UNKNOWN;
	writer_add_entry(script->writer, &entry);
}

static Thread *next_thread(Script *script)
{
	Process program = { .pid = next_number(), .start_time = 1 };
	Thread facts = { .tid = next_number() };
	program.parent = g_hash_table_lookup(script->processes, GUINT_TO_POINTER(next_number()));
	facts.comm = next_text();
	facts.cgroup = next_text();
	program.executable = next_text();
	facts.process = process_new(&program);
	g_hash_table_insert(script->processes, GUINT_TO_POINTER(program.pid), facts.process);
	return thread_new(&facts);
}

static Frame *next_stack(Script *script, size_t *depth)
{
	*depth = next_number();
	Frame *frames = g_new(Frame, *depth);
	for (size_t i = 0; i < *depth; i++)
		frames[i] = next_frame(script);
	return frames;
}

static void add_sample(Script *script)
{
	Sample sample = script->next;
	script->next = (Sample){ 0 };
	sample.time = next_number() * NS_PER_SECOND;
	sample.wait = next_number();
	sample.counter = sample.wait != WAIT_NONE;
	g_autoptr(Thread) thread = sample.thread = next_thread(script);
	sample.cpu = thread->tid % 4;
	sample.count = next_number();
	sample.weight = next_number();
	sample.cut = next_number();
	g_autofree Frame *frames = next_stack(script, &sample.depth);
	sample.frames = frames;
	writer_add(script->writer, &sample);
	g_clear_pointer(&sample.waker, thread_unref);
	g_free((Frame *)sample.waker_frames);
}

int main(int argc, char **argv)
{
	g_autoptr(Session) session =
		argc >= 3 ? session_open(argv[1], SESSION_PRIVATE, NULL) : NULL;
	if (!session)
		return EXIT_FAILURE;
	const CounterInfo counters[] = {
		{ .name = "cpu-clock", .unit = "ns", .period = PERIOD },
		{ .name = "off-cpu", .unit = "ns", .flags = argc > 3 ? COUNTS_ON_REQUEST : 0 }
	};
	Header header = { .host = argv[2],
			  .resolution = NS_PER_SECOND,
			  .counter_count = G_N_ELEMENTS(counters),
			  .counters = counters };
	g_autoptr(GHashTable) images =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)image_unref);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(Writer) writer = writer_new(
		session, &header,
		&(WriterOptions){ find_functions, names, .file_age = 600 * NS_PER_SECOND });
	writer_set_clock(writer, (ClockPair){ 0, 0 });
	g_autoptr(GHashTable) processes =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)process_unref);
	Script script = { writer, images, processes, names, .next = { 0 } };

	for (const char *verb; (verb = next_text());) {
		if (g_str_equal(verb, "sample")) {
			add_sample(&script);
		} else if (g_str_equal(verb, "lasting")) {
			script.next.duration = next_number();
			script.next.longest_ms = next_number();
		} else if (g_str_equal(verb, "waker")) {
			script.next.waker = next_thread(&script);
			script.next.waker_frames = next_stack(&script, &script.next.waker_depth);
		} else if (g_str_equal(verb, "sampling")) {
			uint64_t start = next_number() * NS_PER_SECOND;
			writer_add_interval(writer, start, next_number() * NS_PER_SECOND);
		} else if (g_str_equal(verb, "fact")) {
			const char *key = next_text();
			writer_set_fact(writer, key, next_text());
		} else if (g_str_equal(verb, "gap")) {
			add_gap(&script);
		} else if (g_str_equal(verb, "vitals")) {
			add_vitals(&script);
		} else if (g_str_equal(verb, "entry")) {
			add_entry(&script);
		} else if (g_str_equal(verb, "lose")) {
			Loss loss = { .time = next_number() * NS_PER_SECOND };
			loss.count = next_number();
			writer_add_loss(writer, &loss);
		} else if (!writer_flush(writer, false, NULL) || puts("done") < 0 ||
			   fflush(stdout)) {
			return EXIT_FAILURE;
		}
	}
	return writer_close(writer, false, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}
