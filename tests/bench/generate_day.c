/*
 * Writes the session that the daemon would on a busy machine, for tests and benchmarks. A quarter
 * of the CPUs run short compiler processes with deep and varied stacks; the rest run services. All
 * hosts run the same programs, and the seed decides only what is sampled.
 */
#include "libsample/store/writer.h"
#include "libsample/units/times.h"
#include "libsample/units/units.h"
#include "tools/cli/command.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	RATE = 49,
	FUNCTION_SIZE = 512,
	CHOICES = 64,
	MAX_DEPTH = 160,
	THREADS_PER_CPU = 4,
	COMPILE_SECONDS = 8,
};

typedef struct {
	const char *path, *comm, *cgroup;
	uint32_t function_count;
	uint32_t depth;	    /* about the mean */
	uint32_t branching; /* the percentage of functions that have more than one busy call */
} Program;

static const Program programs[] = {
	{ "[kernel]", NULL, NULL, 1500, 9, 25 },
	{ "/usr/bin/compiler", "compiler", "/build.slice", 16000, 48, 26 },
	{ "/usr/bin/database", "database", "/system.slice/database.service", 4000, 26, 24 },
	{ "/usr/sbin/proxy", "proxy", "/system.slice/proxy.service", 1200, 16, 24 },
	{ "/srv/shop/server", "shop-worker", "/system.slice/shop.service", 7000, 36, 20 },
};

enum {
	KERNEL,
	COMPILER,
	PROGRAM_COUNT = G_N_ELEMENTS(programs)
};

/* Where a function spends its time: each choice is as likely, so the busy ones are repeated. */
typedef struct {
	uint8_t choices[CHOICES]; /* indexes of `callees`, which has 0 for its own code */
	uint32_t callees[8];
} Body;

typedef struct {
	Image *image;
	Body *bodies;
} MadeUpProgram;

typedef struct {
	Writer *writer;
	MadeUpProgram code[PROGRAM_COUNT];
	uint64_t random;
	uint32_t next_pid;
	uint32_t busy; /* percent */
	GStringChunk *names;
} Machine;

static uint32_t draw(uint64_t *state, uint32_t bound)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return (*state >> 32) * bound >> 32;
}

/* Favours the low values. */
static uint32_t draw_skewed(uint64_t *state, uint32_t bound)
{
	return draw(state, 1 + draw(state, 1 + draw(state, bound)));
}

/* Functions lie in layers and call the next, whose first few are helpers that many share. */
static void make_body(Body *body, const Program *program, uint32_t index, uint64_t *random)
{
	uint32_t layers = program->depth * 2, width = program->function_count / layers;
	uint32_t layer = index / width;
	bool branches = draw(random, 100) < program->branching || layer < 3;
	bool works = layer + 1 >= layers ||
		     (layer > program->depth / 2 && !draw(random, program->depth / 3));
	for (size_t i = 0; i < G_N_ELEMENTS(body->callees); i++) {
		bool own = layer + 1 >= layers || (works ? i < 2 : i == 7 && layer > 3);
		body->callees[i] =
			own ? 0 : (layer + 1) * width + draw(random, 1 + draw(random, width));
	}
	for (size_t i = 0; i < CHOICES; i++)
		body->choices[i] = branches ? draw_skewed(random, 8) : 0;
}

static void find_functions(Image *image, const uint64_t *offsets, size_t count, Function *functions,
			   void *data)
{
	static const char *const nouns[] = { "Buffer", "Request", "Index",  "Session", "Node",
					     "Value",  "Table",	  "Stream", "Cache",   "Query",
					     "Type",   "Block",	  "Graph",  "Token",   "Scope" };
	static const char *const verbs[] = { "find",  "insert",	 "parse", "visit",
					     "flush", "merge",	 "check", "emit",
					     "fold",  "resolve", "copy" };
	Machine *machine = data;
	g_string_chunk_clear(machine->names);
	for (size_t i = 0; i < count; i++) {
		uint32_t index = offsets[i] / FUNCTION_SIZE;
		uint64_t random = index * 977 + image->info.size;
		const char *verb = verbs[draw(&random, G_N_ELEMENTS(verbs))];
		const char *noun = nouns[draw(&random, G_N_ELEMENTS(nouns))];
		const char *other = nouns[draw(&random, G_N_ELEMENTS(nouns))];
		char word[32], name[160];
		g_snprintf(word, sizeof word, "%s%s%u", verb, other, index);
		if (image->info.kind == IMAGE_KERNEL)
			g_snprintf(name, sizeof name, "do_%s_%u", verb, index);
		else
			g_snprintf(name, sizeof name, "_ZN4core%zu%sManager%zu%sERKNS_%zu%sEPvm",
				   strlen(noun) + 7, noun, strlen(word), word, strlen(other),
				   other);
		functions[i] = (Function){ .start = (uint64_t)index * FUNCTION_SIZE,
					   .size = FUNCTION_SIZE - index % 16,
					   .name = g_string_chunk_insert(machine->names, name),
					   .source = NAMES_SYMTAB };
	}
}

static MadeUpProgram make_code(size_t number)
{
	const Program *program = &programs[number];
	uint64_t random = number;
	ImageInfo info = {
		.kind = number == KERNEL ? IMAGE_KERNEL : IMAGE_USER,
		.path = program->path,
		.identity = { IDENTITY_BUILD_ID, 20, { 0 } },
		.size = (uint64_t)program->function_count * FUNCTION_SIZE,
	};
	for (size_t i = 0; i < info.identity.size; i++)
		info.identity.bytes[i] = draw(&random, 256);
	MadeUpProgram code = { image_new(&info, NULL, NULL), g_new(Body, program->function_count) };
	for (uint32_t i = 0; i < program->function_count; i++)
		make_body(&code.bodies[i], program, i, &random);
	return code;
}

/* Adds frames below `frame`, down to the leaf, which it returns. */
static Frame *descend(Machine *machine, const MadeUpProgram *code, Frame *frame)
{
	for (uint32_t function = 0;;) {
		const Body *body = &code->bodies[function];
		uint32_t choice = body->choices[draw(&machine->random, CHOICES)];
		uint64_t start = (uint64_t)function * FUNCTION_SIZE;
		function = body->callees[choice];
		if (!function) {
			*--frame = (Frame){ code->image,
					    start + 7 * draw_skewed(&machine->random, 48), false };
			return frame;
		}
		*--frame = (Frame){ code->image, start + 21 + 53 * choice, true };
	}
}

static size_t program_on(uint32_t cpu)
{
	return COMPILER + cpu % (PROGRAM_COUNT - COMPILER);
}

static void start_process(Machine *machine, uint32_t cpu, uint64_t now, Thread **threads)
{
	const Program *program = &programs[program_on(cpu)];
	g_autoptr(Process) process = process_new(&(Process){
		.pid = machine->next_pid, .start_time = now, .executable = program->path });
	for (size_t i = 0; i < THREADS_PER_CPU; i++) {
		thread_unref(threads[i]);
		threads[i] = thread_new(&(Thread){ process, machine->next_pid++, program->comm,
						   .cgroup = program->cgroup });
	}
}

static void run_second(Machine *machine, uint32_t cpu, uint64_t second, Thread **threads)
{
	size_t program = program_on(cpu);
	uint64_t now = second * NS_PER_SECOND;
	if (!*threads || (program == COMPILER && (second + cpu) % COMPILE_SECONDS == 0))
		start_process(machine, cpu, now, threads);
	for (uint64_t tick = 0; tick < RATE; tick++) {
		if (machine->busy < 100 && draw(&machine->random, 100) >= machine->busy)
			continue;
		Frame frames[MAX_DEPTH];
		Frame *leaf = descend(machine, &machine->code[program], frames + MAX_DEPTH);
		if (!draw(&machine->random, 8))
			leaf = descend(machine, &machine->code[KERNEL], leaf);
		Sample sample = {
			.time = now + tick * NS_PER_SECOND / RATE,
			.thread = threads[program == COMPILER
						  ? 0
						  : draw_skewed(&machine->random, THREADS_PER_CPU)],
			.cpu = cpu,
			.count = 1,
			.weight = NS_PER_SECOND / RATE,
			.depth = frames + MAX_DEPTH - leaf,
			.frames = leaf,
		};
		writer_add(machine->writer, &sample);
	}
}

typedef struct {
	char *directory, *host, *start, *duration;
	int cpus, busy, seed, flush_seconds;
} Options;

static bool run(Machine *machine, const Options *options, uint64_t seconds, GError **error)
{
	size_t thread_count = (size_t)options->cpus * THREADS_PER_CPU;
	g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func((GDestroyNotify)thread_unref);
	g_ptr_array_set_size(threads, (int)thread_count);
	for (uint64_t second = 1; second <= seconds; second++) {
		writer_add_interval(machine->writer, second * NS_PER_SECOND,
				    (second + 1) * NS_PER_SECOND);
		for (int cpu = 0; cpu < options->cpus; cpu++)
			run_second(machine, cpu, second,
				   (Thread **)threads->pdata + cpu * THREADS_PER_CPU);
		if (second % options->flush_seconds == 0 &&
		    !writer_flush(machine->writer, false, error))
			return false;
	}
	return writer_close(machine->writer, false, error);
}

static bool generate(const Options *options, GError **error)
{
	int64_t start;
	uint64_t duration;
	if (!time_parse(options->start ?: "2025-01-01T00:00Z", clock_pair_now().wall, &start,
			error) ||
	    !duration_parse(options->duration ?: "1d", &duration, error))
		return false;
	g_autoptr(Session) session =
		session_open(options->directory ?: RECORD_DIRECTORY, SESSION_PRIVATE, error);
	if (!session)
		return false;

	CounterInfo counter = { "cpu-clock", "ns", .frequency = RATE,
				.flags = COUNTS_USER | COUNTS_KERNEL };
	Header header = { options->host ?: "example", .architecture = "x86_64",
			  .cpu_count = options->cpus, .resolution = NS_PER_SECOND,
			  .counter_count = 1,	      .counters = &counter };
	g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
	Machine machine = {
		.random = options->seed, .next_pid = 1000, .busy = options->busy, .names = names
	};
	g_autoptr(Writer) writer =
		writer_new(session, &header, &(WriterOptions){ find_functions, .data = &machine });
	machine.writer = writer;
	writer_set_clock(writer, (ClockPair){ NS_PER_SECOND, start });
	writer_set_fact(writer, FACT_SOURCE, "daemon");
	writer_set_fact(writer, FACT_SCOPE, "system");
	writer_set_fact(writer, FACT_UNWINDER, "bpf");
	for (size_t i = 0; i < PROGRAM_COUNT; i++)
		machine.code[i] = make_code(i);

	bool done = run(&machine, options, duration / NS_PER_SECOND, error);
	for (size_t i = 0; i < PROGRAM_COUNT; i++) {
		image_unref(machine.code[i].image);
		g_free(machine.code[i].bodies);
	}
	WriterTotals totals = writer_totals(writer);
	printf("{\"samples\": %" G_GUINT64_FORMAT ", \"bytes\": %" G_GUINT64_FORMAT "}\n",
	       totals.samples, totals.bytes);
	return done;
}

int main(int argc, const char **argv)
{
	static const Command command = {
		.name = "generate_day",
		.usage = "[OPTION...]",
		.summary = "Adds a made-up run of the daemon to a session.",
		.examples = "  generate_day -d store --cpus 2 --duration 1h --start '2h ago'\n",
	};
	Options options = { .cpus = 16, .busy = 100, .seed = 1, .flush_seconds = 600 };
	const struct poptOption table[] = {
		{ "dir", 'd', POPT_ARG_STRING, &options.directory, 0, "the session", "DIR" },
		{ "host", 0, POPT_ARG_STRING, &options.host, 0, "(example)", "NAME" },
		{ "start", 0, POPT_ARG_STRING, &options.start, 0, "(2025-01-01T00:00Z)", "TIME" },
		{ "duration", 0, POPT_ARG_STRING, &options.duration, 0, "(1d)", "T" },
		{ "cpus", 0, POPT_ARG_INT, &options.cpus, 0, "busy CPUs (16)", "N" },
		{ "busy", 0, POPT_ARG_INT, &options.busy, 0, "how busy each is (100)", "PERCENT" },
		{ "seed", 0, POPT_ARG_INT, &options.seed, 0, "(1)", "N" },
		{ "flush", 0, POPT_ARG_INT, &options.flush_seconds, 0, "(600)", "SECONDS" },
		POPT_TABLEEND,
	};
	g_autoptr(GError) error = NULL;
	if (command_parse(&command, argc, argv, table, NULL, &error))
		generate(&options, &error);
	free(options.directory);
	free(options.host);
	free(options.start);
	free(options.duration);
	return command_finish(&command, error);
}
