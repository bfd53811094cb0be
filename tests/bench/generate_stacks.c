/*
 * Writes a session that is hard on the flame graph page: every stack is as likely as any other at
 * any moment, and any function may call any other. Usage: generate_stacks DIR SAMPLES STACKS
 */
#include "libsample/store/writer.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	FUNCTIONS = 20000,
	MOST_DEPTH = 64,
	MOST_SHARED_LOST = 6, /* a stack is an earlier one, less some frames and plus some more */
	MOST_ADDED = 8,
	PERIOD = 1001001,
	CPUS = 4,
};

typedef struct {
	Frame frames[MOST_DEPTH]; /* the last `depth` of them */
	size_t depth;
} Stack;

static void find_functions(G_GNUC_UNUSED Image *image, const uint64_t *offsets, size_t count,
			   Function *functions, void *names)
{
	for (size_t i = 0; i < count; i++)
		functions[i] = (Function){ .start = offsets[i],
					   .size = 1,
					   .name = ((char **)names)[offsets[i]],
					   .source = NAMES_IMPORTED };
}

static GStrv make_names(GRand *random)
{
	static const char *const words[] = { "Buffer", "Cache",	 "Decode", "Entry",  "Filter",
					     "Graph",  "Handle", "Index",  "Join",   "Key",
					     "Lookup", "Merge",	 "Node",   "Output", "Parse",
					     "Query",  "Read",	 "Scan" };
	GStrv names = g_new0(char *, FUNCTIONS + 1);
	for (int i = 0; i < FUNCTIONS; i++) {
		const char *picked[4];
		for (size_t word = 0; word < G_N_ELEMENTS(picked); word++)
			picked[word] = words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))];
		names[i] = g_strdup_printf("server::%s%s<%d>::%s%s", picked[0], picked[1], i,
					   picked[2], picked[3]);
	}
	return names;
}

static Stack *make_stacks(GRand *random, Image *image, int count)
{
	Stack *stacks = g_new0(Stack, count);
	for (int i = 0; i < count; i++) {
		Stack *stack = &stacks[i];
		*stack = stacks[g_rand_int_range(random, 0, MAX(i, 1))];
		size_t lost = g_rand_int_range(random, 0, MOST_SHARED_LOST + 1);
		stack->depth = MIN(stack->depth - MIN(stack->depth, lost), MOST_DEPTH - MOST_ADDED);
		for (int added = g_rand_int_range(random, 2, MOST_ADDED + 1); added > 0; added--)
			stack->frames[MOST_DEPTH - ++stack->depth] =
				(Frame){ .image = image,
					 .offset = g_rand_int_range(random, 0, FUNCTIONS) };
	}
	return stacks;
}

static bool generate(const char *directory, int samples, int stack_count, GError **error)
{
	g_autoptr(Session) session = session_open(directory, SESSION_PRIVATE, error);
	if (!session)
		return false;
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_auto(GStrv) names = make_names(random);
	g_autoptr(Image) image =
		image_new(&(ImageInfo){ .kind = IMAGE_NAMES, .path = "/bin/server" }, NULL, NULL);
	g_autoptr(Process) process =
		process_new(&(Process){ .pid = 100, .executable = "/bin/server" });
	g_autoptr(Thread) thread = thread_new(&(Thread){ process, 100, "server", .cgroup = NULL });
	g_autofree Stack *stacks = make_stacks(random, image, stack_count);

	Header header = { .resolution = NS_PER_SECOND / 100,
			  .counter_count = 1,
			  .counters = &(CounterInfo){
				  .name = "cpu-clock", .unit = "ns", .frequency = 999 } };
	g_autoptr(Writer) writer =
		writer_new(session, &header,
			   &(WriterOptions){ .find_functions = find_functions, .data = names });
	uint64_t start = clock_pair_now().monotonic;
	for (int i = 0; i < samples; i++) {
		const Stack *stack =
			&stacks[i < stack_count ? i : g_rand_int_range(random, 0, stack_count)];
		writer_add(writer,
			   &(Sample){ .time = start + (uint64_t)i * PERIOD / CPUS,
				      .thread = thread,
				      .cpu = i % CPUS,
				      .count = 1,
				      .weight = PERIOD,
				      .depth = stack->depth,
				      .frames = &stack->frames[MOST_DEPTH - stack->depth] });
	}
	writer_add_interval(writer, start, start + (uint64_t)samples * PERIOD / CPUS);
	return writer_close(writer, false, error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	if (argc == 4 && generate(argv[1], atoi(argv[2]), atoi(argv[3]), &error))
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n",
		error ? error->message : "Usage: generate_stacks DIR SAMPLES STACKS");
	return EXIT_FAILURE;
}
