#include "libsample/store/format/header_chunk.h"
#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

#include <sys/resource.h>

static GBytes *small_file(Scene *scene)
{
	scene_run(scene, 6, 12);
	scene_close(scene);
	g_autofree char *path = scene_path(scene, 0);
	g_autoptr(Reader) reader = reader_open(path, NULL);
	return reader_bytes(reader, NULL);
}

/* Whether a description matches `original` where a damaged part may stand for anything. */
static bool fits(const char *description, const char *original)
{
	g_auto(GStrv) parts = g_strsplit(description, " <", -1);
	g_auto(GStrv) wanted = g_strsplit(original, " <", -1);
	bool thread_known = !strstr(parts[0], DAMAGED_NAME) && !strstr(parts[0], "4294967295/");
	if (thread_known && !g_str_equal(parts[0], wanted[0]))
		return false;
	for (size_t i = 1; parts[i]; i++) {
		bool damaged = g_str_has_prefix(parts[i], DAMAGED_NAME);
		if (damaged && !parts[i + 1])
			return true;
		if (!wanted[i] || (!damaged && !g_str_equal(parts[i], wanted[i])))
			return false;
	}
	return true;
}

static void assert_nothing_invented(Ledger *read, Ledger *added)
{
	g_autofree const char **found = (const char **)g_hash_table_get_keys_as_array(read, NULL);
	g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(added, NULL);
	for (const char **description = found; *description; description++) {
		bool known = g_hash_table_contains(added, *description);
		for (const char **original = all; *original && !known; original++)
			known = fits(*description, *original);
		if (!known)
			ck_abort_msg("invented: %s", *description);
	}
}

TEST(a_damaged_chunk_is_told_and_never_gives_a_wrong_frame)
{
	g_autoptr(Scene) scene = scene_new(1, (WriterOptions){ 0 });
	g_autoptr(GBytes) file = small_file(scene);
	size_t size = g_bytes_get_size(file), unreadable = 0, with_all_rows = 0, tries = 0;
	for (size_t at = 0; at < size; at += 29, tries++) {
		g_autoptr(GByteArray) copy = g_bytes_unref_to_array(g_bytes_ref(file));
		copy->data[at] ^= 1 << at % 8;
		g_autoptr(GBytes) bytes = g_bytes_new_static(copy->data, size);
		g_autoptr(Reader) reader = reader_open_bytes(bytes, "the-file", NULL);
		unreadable += !reader;
		if (!reader)
			continue;
		g_auto(Readout) readout = readout_of(reader, ALL_TIME, READ_SAMPLES);
		ck_assert_ptr_nonnull(strstr(reader_damage(reader) ?: "", "the-file is damaged"));
		ck_assert_uint_ge(readout.samples, scene->sample_count / 2);
		with_all_rows += readout.samples == scene->sample_count;
		assert_nothing_invented(readout.ledger, scene->added);
	}
	ck_assert_uint_le(unreadable, 5);
	ck_assert_uint_gt(with_all_rows, tries / 2);
}
END_TEST

TEST(torn_tail_keeps_earlier_chunks)
{
	g_autoptr(Scene) scene = scene_new(2, (WriterOptions){ 0 });
	g_autoptr(GBytes) file = small_file(scene);
	uint64_t samples = 0;
	for (size_t size = g_bytes_get_size(file) % 17; size < g_bytes_get_size(file); size += 17) {
		g_autoptr(GBytes) start = g_bytes_new_from_bytes(file, 0, size);
		g_autoptr(Reader) reader = reader_open_bytes(start, "cut", NULL);
		if (!reader)
			continue;
		g_auto(Readout) readout = readout_of(reader, ALL_TIME, READ_SAMPLES);
		ck_assert_ptr_nonnull(strstr(reader_damage(reader) ?: "", "cut ends early"));
		ck_assert_uint_ge(readout.samples, samples);
		samples = readout.samples;
		assert_nothing_invented(readout.ledger, scene->added);
	}
	ck_assert_uint_eq(samples, scene->sample_count);
}
END_TEST

TEST(an_unclosed_file_is_told_only_once_its_writer_is_gone)
{
	g_autoptr(Scene) scene = scene_new(3, (WriterOptions){ 0 });
	scene_run(scene, 2, 10);
	g_autofree char *path = scene_path(scene, 0);
	g_autoptr(Reader) growing = reader_open(path, NULL);
	ck_assert(reader_is_growing(growing));
	g_autoptr(GBytes) bytes = reader_bytes(growing, NULL);
	g_autoptr(Reader) copy = reader_open_bytes(bytes, "copy", NULL);
	g_auto(Readout) copied = readout_of(copy, ALL_TIME, READ_SAMPLES);
	ck_assert_uint_eq(copied.warnings, 0);
	assert_ledgers_equal(copied.ledger, scene->added);

	g_clear_pointer(&scene->writer, writer_free);
	g_auto(Readout) abandoned = scene_read(scene, ALL_TIME, READ_SAMPLES);
	ck_assert_uint_eq(abandoned.warnings, 1);
	assert_ledgers_equal(abandoned.ledger, scene->added);
}
END_TEST

static char *refusal_of(const void *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size);
	g_autoptr(GError) error = NULL;
	g_autoptr(Reader) reader = reader_open_bytes(bytes, "f", &error);
	if (reader)
		reader_load(reader, ALL_TIME, READ_SAMPLES, &error);
	return g_strdup(error ? error->message : "");
}

TEST(other_files_and_newer_versions_are_refused_by_name)
{
	g_autofree char *foreign = refusal_of("PERFILE2........", 16);
	g_autofree char *newer = refusal_of(FILE_MAGIC "\x07\0\0\0salt", 16);
	g_autofree char *empty = refusal_of("", 0);
	ck_assert_str_eq(foreign, "f is not a tally sample file");
	ck_assert(g_str_has_prefix(newer,
				   "f has format version 7, and this tally reads up to version 2"));
	ck_assert_str_eq(empty, "f is empty");
}
END_TEST

static Packer crafted_start(void)
{
	Packer packer = packer_start(0, 1);
	header_chunk_put(&packer, &(Header){ .resolution = 1,
					     .counter_count = 1,
					     .counters = &(CounterInfo){ .name = "c" } });
	return packer;
}

static void put_numbers(Packer *packer, ChunkType type, Columns *out, const uint64_t *heads,
			size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_number(out, HEADS, heads[i]);
	packer_put(packer, type, (TimeRange){ 0, 1 }, out);
}

static void put_zeros(Columns *out, unsigned index, size_t size)
{
	memset(g_string_set_size(column(out, index), size)->str, 0, size);
}

static size_t warnings_in(Packer *packer)
{
	packer_put_end(packer);
	g_autoptr(GBytes) bytes = g_bytes_new(packer->bytes->str, packer->bytes->len);
	g_autoptr(Reader) reader = reader_open_bytes(bytes, "crafted", NULL);
	g_auto(Readout) readout = readout_of(reader, ALL_TIME, READ_SAMPLES);
	return readout.warnings;
}

TEST(unknown_chunks_are_skipped_unless_required)
{
	g_auto(Packer) optional = crafted_start();
	put_numbers(&optional, 99, &(Columns){ 0 }, (uint64_t[]){ 1 }, 1);
	ck_assert_uint_eq(warnings_in(&optional), 0);

	g_auto(Packer) required = crafted_start();
	put_numbers(&required, 99 | CHUNK_REQUIRED, &(Columns){ 0 }, (uint64_t[]){ 1 }, 1);
	g_autofree char *refusal = refusal_of(required.bytes->str, required.bytes->len);
	ck_assert(g_str_has_prefix(refusal, "f has a chunk of type 227"));
}
END_TEST

TEST(counts_and_ids_past_the_limits_are_damage)
{
	for (ChunkType type = CHUNK_IMAGES; type <= CHUNK_ROWS; type++) {
		const uint64_t heads[][4] = {
			{ UINT32_MAX, 1, 1, 1 },
			{ 1, UINT64_MAX, 1, 1 },
			{ 1, 1000, UINT64_MAX, UINT64_MAX },
		};
		for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
			g_auto(Packer) packer = crafted_start();
			put_numbers(&packer, type, &(Columns){ 0 }, heads[i], 4);
			put_numbers(&packer, CHUNK_ROWS, &(Columns){ 0 }, (uint64_t[]){ 0, 0 }, 2);
			ck_assert_uint_eq(warnings_in(&packer), 1);
		}
	}
}
END_TEST

TEST(a_stack_deeper_than_the_limit_is_damage)
{
	for (size_t depth = STACK_MAX_DEPTH; depth <= STACK_MAX_DEPTH + 1; depth++) {
		g_auto(Packer) packer = crafted_start();
		Columns out = { 0 };
		put_byte(&out, STACK_ANCHORS, 1);
		put_zeros(&out, STACK_STEPS, depth - 1);
		put_byte(&out, STACK_STEPS, STEP_LAST);
		put_numbers(&packer, CHUNK_STACKS, &out, (uint64_t[]){ 1, 1, 1 }, 3);
		put_numbers(&packer, CHUNK_ROWS, &out, (uint64_t[]){ 0, 0 }, 2);
		ck_assert_uint_eq(warnings_in(&packer), depth > STACK_MAX_DEPTH);
	}
}
END_TEST

static long peak_megabytes(void)
{
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss / 1024;
}

TEST(a_decompression_bomb_is_stopped_at_the_limit)
{
	g_auto(Packer) packer = crafted_start();
	size_t start = packer.bytes->len;
	Columns out = { 0 };
	put_zeros(&out, FUNCTION_NAMES, MAX_CHUNK_SIZE);
	packer_put(&packer, CHUNK_FUNCTIONS, NO_SPAN, &out);
	g_autoptr(GString) chunk =
		g_string_new_len(packer.bytes->str + start, packer.bytes->len - start);
	for (int copies = 1; copies < 1000; copies++)
		g_string_append_len(packer.bytes, chunk->str, chunk->len);
	ck_assert_uint_lt(packer.bytes->len, 2 << 20);

	long before = peak_megabytes();
	ck_assert_uint_eq(warnings_in(&packer), 1);
	ck_assert_int_lt(peak_megabytes() - before, 2 * MAX_FILE_SIZE >> 20);
}
END_TEST

TEST(a_name_past_the_limit_is_cut)
{
	g_autoptr(Scene) scene = scene_new(4, (WriterOptions){ 0 });
	g_autofree char *name = g_strnfill(MAX_TEXT_LENGTH + 1, 'x');
	thread_unref(scene->threads[0]);
	scene->threads[0] =
		thread_new(&(Thread){ scene->threads[1]->process, 1, name, .cgroup = NULL });
	writer_add(scene->writer, &(Sample){ .thread = scene->threads[0], .count = 1 });
	g_autoptr(GBytes) file = small_file(scene);
	g_autoptr(Reader) reader = reader_open_bytes(file, "f", NULL);
	const Tables *tables = reader_load(reader, ALL_TIME, 0, NULL);
	ck_assert_uint_eq(strlen(tables->threads[1].comm), MAX_TEXT_LENGTH);
}
END_TEST
