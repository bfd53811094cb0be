/*
 * Deals the stacks of a recorded session to 256 rings, over and over, and has the collector merge,
 * resolve and store them, all on one thread. It prints the samples a second of its CPU time. The
 * stacks are already unwound, as those from the kernel are.
 *
 * Usage: many_rings SAMPLE-FILE DIRECTORY
 */
#include "daemon/collect/clock.h"
#include "daemon/collect/merge.h"
#include "daemon/unwind/kernel_layout.h"
#include "libsample/store/reader.h"
#include "tests/daemon/collect/fake_records.h"

#include <stdio.h>

enum {
	RINGS = 256,
	ROUNDS = 100,
	FIRST_PID = 1000,
};

/* Each image is mapped whole, 4 GiB after the one before. */
static uint64_t base_of(uint32_t image)
{
	return (uint64_t)(image + 1) << 32;
}

static void start_processes(const Tables *tables, GByteArray *records)
{
	for (uint32_t pid = FIRST_PID; pid < FIRST_PID + RINGS; pid++) {
		RecordStamp stamp = { .pid = pid, .tid = pid, .time = 1 };
		fake_comm(records, stamp, "clang++", true);
		for (uint32_t i = 1; i < tables->image_count; i++)
			fake_map(records, stamp,
				 &(MapRecord){
					 .start = base_of(i),
					 .end = base_of(i + 1),
					 .file = { .inode = i, .path = tables->images[i].path } });
	}
}

/* Of GArray, each with the addresses of one sample. */
static GPtrArray *read_stacks(Reader *reader, const Tables *tables)
{
	GPtrArray *stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	size_t count;
	for (const StoredRow *row; (row = reader_next_rows(reader, &count));) {
		for (; count--; row++) {
			g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(uint64_t));
			for (uint32_t at = row->node; at != ROOT_NODE;
			     at = tables->nodes[at].parent) {
				const StoredFrame *frame = &tables->frames[tables->nodes[at].frame];
				uint64_t address = base_of(frame->image) + frame->offset;
				g_array_append_val(stack, address);
			}
			for (uint64_t i = 0; i < row->count && stack->len; i++)
				g_ptr_array_add(stacks, g_array_ref(stack));
		}
	}
	return stacks;
}

static ElfFile *open_binary(void *context G_GNUC_UNUSED, const char *path,
			    uint64_t inode G_GNUC_UNUSED, uint64_t offset G_GNUC_UNUSED,
			    Identity *identity G_GNUC_UNUSED)
{
	return elf_file_open(path, 0, NULL);
}

static void take_record(void *collector, const void *source, uint64_t id G_GNUC_UNUSED,
			const struct perf_event_header *record)
{
	collector_feed(collector, source, record);
}

/* Gives the CPU time that the collector took. */
static uint64_t run_rounds(Collector *collector, const GPtrArray *stacks)
{
	RecordSource source = fake_source(SOURCE_SAMPLES);
	Merge *merge = merge_new(&(QueueKind){ fake_ring_peek, fake_ring_consume });
	FakeRing rings[RINGS];
	for (size_t i = 0; i < RINGS; i++) {
		rings[i].records = g_byte_array_new();
		merge_add(merge, &rings[i], &source);
	}
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t time = SECOND, spent = 0;
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < RINGS; i++)
			rings[i] = (FakeRing){ g_byte_array_set_size(rings[i].records, 0), 0 };
		for (guint i = 0; i < stacks->len; i++) {
			const GArray *stack =
				stacks->pdata[g_rand_int_range(random, 0, stacks->len)];
			uint32_t cpu = i % RINGS;
			time += MILLISECOND / RINGS;
			fake_sample(rings[cpu].records,
				    (RecordStamp){ FIRST_PID + cpu, FIRST_PID + cpu, cpu, time },
				    (const uint64_t *)stack->data, stack->len);
		}
		spent -= clock_read(CLOCK_PROCESS_CPUTIME_ID);
		merge_drain(merge, time + 1, take_record, collector);
		if (round == ROUNDS - 1) {
			collector_finish(collector);
			writer_close(collector_writer(collector), false, NULL);
		}
		spent += clock_read(CLOCK_PROCESS_CPUTIME_ID);
	}
	merge_free(merge);
	for (size_t i = 0; i < RINGS; i++)
		g_byte_array_unref(rings[i].records);
	return spent;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Reader) reader = argc == 3 ? reader_open(argv[1], &error) : NULL;
	const Tables *tables = reader ? reader_load(reader, ALL_TIME, READ_STACKS, &error) : NULL;
	g_autoptr(Session) session = tables ? session_open(argv[2], SESSION_PRIVATE, &error) : NULL;
	if (!session) {
		fprintf(stderr, "many_rings: %s\n", error ? error->message : "wrong arguments");
		return 1;
	}
	CollectorOptions options = { .machine = {
					     .architecture = HOST_MACHINE,
					     .replay = &(Replay){ .open_binary = open_binary } } };
	Header header = fake_header(false);
	g_autoptr(Collector) collector = collector_new(&options, session, &header);
	g_autoptr(GByteArray) side_band = g_byte_array_new();
	start_processes(tables, side_band);
	fake_feed(collector, SOURCE_SIDE_BAND, side_band);

	g_autoptr(GPtrArray) stacks = read_stacks(reader, tables);
	uint64_t spent = run_rounds(collector, stacks);
	printf("%.0f\n", (double)writer_totals(collector_writer(collector)).samples * 1e9 / spent);
	return 0;
}
