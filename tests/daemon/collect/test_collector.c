/* The collector on made-up records, beside a made-up /proc. */
#include "daemon/collect/clock.h"
#include "libsample/store/reader.h"
#include "tests/daemon/collect/fake_records.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
	char *root;
	Session *session;
	Collector *collector;
	GByteArray *records;
	uint64_t time;
} Rig;

static Rig rig_new(void)
{
	Rig rig = { .root = g_dir_make_tmp("tally-collector-XXXXXX", NULL),
		    .records = g_byte_array_new(),
		    .time = clock_now() + 2 * SECOND };
	rig.session = session_open(rig.root, SESSION_PRIVATE, NULL);
	CollectorOptions options = { .machine = { EM_X86_64, NULL, rig.root, rig.root, NULL,
						  NULL } };
	Header header = fake_header(true);
	rig.collector = collector_new(&options, rig.session, &header);
	return rig;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int kind G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
	return remove(path);
}

static void rig_clear(Rig *rig)
{
	collector_free(rig->collector);
	session_close(rig->session);
	nftw(rig->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	g_free(rig->root);
	g_byte_array_unref(rig->records);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, rig_clear)

static RecordStamp next(Rig *rig, uint32_t pid)
{
	return (RecordStamp){ .pid = pid, .tid = pid, .time = rig->time += MILLISECOND };
}

/* Gives the path of its maps file. With a NULL `library`, that is left to the caller to make. */
static char *put_in_proc(const Rig *rig, uint32_t pid, const char *comm, const char *library)
{
	g_autofree char *task = g_strdup_printf("%s/%u/task/%u", rig->root, pid, pid);
	g_mkdir_with_parents(task, 0700);
	g_autofree char *stat_path = g_strconcat(task, "/stat", NULL);
	g_autofree char *stat =
		g_strdup_printf("%u (%s) R 1 0 0 0 0 0 0 0 0 0 5 6 0 0 0 0 1 0 100 0\n", pid, comm);
	ck_assert(g_file_set_contents(stat_path, stat, -1, NULL));
	char *maps_path = g_strdup_printf("%s/%u/maps", rig->root, pid);
	g_autofree char *maps = g_strconcat("1000-2000 r-xp 0 08:01 42   ", library, "\n", NULL);
	ck_assert(!library || g_file_set_contents(maps_path, maps, -1, NULL));
	return maps_path;
}

static void add_sample(Rig *rig, uint32_t pid)
{
	fake_sample(rig->records, next(rig, pid), &(uint64_t){ 0x1800 }, 1);
	fake_feed(rig->collector, SOURCE_SAMPLES, rig->records);
}

static void add_exec(Rig *rig, uint32_t pid, const char *comm, const char *path)
{
	fake_comm(rig->records, next(rig, pid), comm, true);
	fake_map(rig->records, next(rig, pid),
		 &(MapRecord){
			 .start = 0x1000, .end = 0x2000, .file = { .inode = 9, .path = path } });
	fake_feed(rig->collector, SOURCE_SIDE_BAND, rig->records);
}

static void settle(Rig *rig)
{
	while (collector_is_waiting(rig->collector, UINT64_MAX)) {
		g_usleep(1000);
		collector_advance(rig->collector, clock_now());
	}
}

static gint compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

typedef struct {
	char *rows; /* the distinct "COMM IMAGE", sorted, each ending in ";" */
	uint64_t samples, waited, lost[LOSS_REASON_COUNT];
} Result;

static Result finish(Rig *rig)
{
	collector_finish(rig->collector);
	ck_assert(writer_close(collector_writer(rig->collector), false, NULL));
	g_auto(GStrv) paths = session_list(rig->root, NULL);
	g_autoptr(Reader) reader = reader_open(paths[0], NULL);
	const Tables *tables = reader_load(reader, ALL_TIME, READ_SAMPLES, NULL);

	Result result = { 0 };
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	size_t count;
	for (const StoredRow *row; (row = reader_next_rows(reader, &count));) {
		for (; count--; row++) {
			*(row->counter ? &result.waited : &result.samples) +=
				row->counter ? row->weight : row->count;
			const ImageInfo *image = &tables->images[tables->frames[row->frame].image];
			g_autofree char *text =
				g_strdup_printf("%s %s;", tables->threads[row->thread].comm,
						row->frame ? image->path : "nothing");
			if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
				g_ptr_array_add(texts, g_steal_pointer(&text));
		}
	}
	for (size_t i = 0; i < tables->loss_count; i++)
		result.lost[tables->losses[i].reason] += tables->losses[i].count;
	g_ptr_array_sort(texts, compare_texts);
	g_ptr_array_add(texts, NULL);
	g_autofree char *rows = g_strjoinv("", (char **)texts->pdata);
	result.rows = (char *)g_intern_string(rows);
	return result;
}

TEST(process_from_before_the_records_is_read_from_proc)
{
	g_auto(Rig) rig = rig_new();
	g_free(put_in_proc(&rig, 70, "a) R (b", "/old lib (deleted)"));
	add_sample(&rig, 70);
	ck_assert_str_eq(finish(&rig).rows, "a) R (b /old lib;");
}
END_TEST

TEST(proc_is_not_trusted_across_an_exec)
{
	g_auto(Rig) rig = rig_new();
	g_free(put_in_proc(&rig, 70, "after", "/after"));
	add_sample(&rig, 70);
	add_exec(&rig, 70, "after", "/after");
	add_sample(&rig, 70);
	ck_assert_str_eq(finish(&rig).rows, "[unknown] nothing;after /after;");
}
END_TEST

TEST(samples_get_no_frames_while_mappings_are_lost_and_then_proc_is_read_again)
{
	g_auto(Rig) rig = rig_new();
	add_exec(&rig, 70, "before", "/before");
	add_sample(&rig, 70);
	g_free(put_in_proc(&rig, 70, "after", "/after"));
	collector_doubt_mappings(rig.collector, rig.time + MILLISECOND);
	add_sample(&rig, 70);
	fake_lost(rig.records, next(&rig, 70), 3);
	fake_feed(rig.collector, SOURCE_SIDE_BAND, rig.records);
	add_sample(&rig, 70);
	Result result = finish(&rig);
	ck_assert_str_eq(result.rows, "after /after;before /before;before nothing;");
	ck_assert_uint_eq(result.lost[LOSS_SIDE_BAND], 3);
}
END_TEST

TEST(process_whose_mappings_could_not_be_read_is_read_again)
{
	g_auto(Rig) rig = rig_new();
	uint32_t alive = (uint32_t)getpid();
	g_free(put_in_proc(&rig, alive, "shy", NULL));
	add_sample(&rig, alive);
	settle(&rig);
	g_free(put_in_proc(&rig, alive, "shy", "/found"));
	for (int second = 0; second < 10; second++)
		collector_tidy(rig.collector, clock_now());
	add_sample(&rig, alive);
	ck_assert_str_eq(finish(&rig).rows, "shy /found;shy nothing;");
}
END_TEST

TEST(stuck_loader_is_replaced_and_its_samples_are_still_stored)
{
	g_auto(Rig) rig = rig_new();
	g_autofree char *stuck = put_in_proc(&rig, 70, "stuck", NULL);
	ck_assert_int_eq(mkfifo(stuck, 0600), 0);
	uint32_t alive = (uint32_t)getpid();
	g_free(put_in_proc(&rig, alive, "fine", "/fine"));
	add_sample(&rig, 70);
	uint64_t between = clock_now();
	add_sample(&rig, alive);

	/* Only the first sample is given up on: the second must get through. */
	while (collector_is_waiting(rig.collector, UINT64_MAX)) {
		g_usleep(10000);
		collector_tidy(rig.collector, between + 5 * SECOND);
		collector_advance(rig.collector, clock_now());
	}
	close(open(stuck, O_WRONLY | O_CLOEXEC));
	ck_assert_str_eq(finish(&rig).rows, "[unknown] nothing;fine /fine;");
}
END_TEST

static void stall(Writer *writer G_GNUC_UNUSED, void *data)
{
	sem_wait(*(sem_t **)data);
}

TEST(stalled_writer_loses_samples_but_counts_every_one)
{
	enum {
		SAMPLES = 200000
	};
	g_auto(Rig) rig = rig_new();
	add_exec(&rig, 70, "busy", "/busy");
	add_sample(&rig, 70);
	settle(&rig);
	sem_t disk;
	sem_init(&disk, 0, 0);
	writer_queue_call(collector_writer_queue(rig.collector), stall, &(sem_t *){ &disk },
			  sizeof(sem_t *));
	for (size_t i = 1; i < SAMPLES; i++)
		add_sample(&rig, 70);
	sem_post(&disk);
	Result result = finish(&rig);
	ck_assert_uint_gt(result.lost[LOSS_QUEUE], 0);
	ck_assert_uint_eq(result.samples + result.lost[LOSS_QUEUE], SAMPLES);
}
END_TEST

TEST(waits_add_up_exactly_however_often_they_are_closed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	g_auto(Rig) rig = rig_new();
	uint32_t pid = (uint32_t)getpid(); /* one that is alive */
	add_exec(&rig, pid, "sleeper", "/sleeper");
	uint64_t expected = 0;
	for (int i = 0; i < 1000; i++) {
		uint16_t kind = g_rand_boolean(random) ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0;
		fake_switch(rig.records, next(&rig, pid), PERF_RECORD_MISC_SWITCH_OUT | kind);
		fake_feed(rig.collector, SOURCE_SWITCHES, rig.records);
		uint64_t start = rig.time;
		while (g_rand_int_range(random, 0, 4) == 0)
			collector_prepare_flush(rig.collector,
						rig.time += g_rand_int_range(random, 0, 30000000));
		fake_switch(rig.records, next(&rig, pid), 0);
		fake_feed(rig.collector, SOURCE_SWITCHES, rig.records);
		expected += rig.time - start;
	}
	collector_prepare_flush(rig.collector, rig.time + SECOND);
	ck_assert_uint_eq(finish(&rig).waited, expected);
}
END_TEST
