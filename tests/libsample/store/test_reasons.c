/* What a file says of why something is missing, and of the source lines of runtime frames. */
#include "libsample/store/encode/compact.h"
#include "libsample/store/format/chunk.h"
#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

static void find_given(Image *image G_GNUC_UNUSED, const uint64_t *offsets G_GNUC_UNUSED,
		       size_t count, Function *functions, void *given)
{
	for (size_t i = 0; i < count; i++)
		functions[i] = *(const Function *)given;
}

TEST(runtime_frames_keep_their_file_and_line)
{
	Function given = { 1000, 500, "total", NAMES_RUNTIME, .file = "cart.py", .first_line = 40 };
	g_autoptr(Scene) scene = scene_new(1, (WriterOptions){ find_given, .data = &given });
	g_autoptr(Image) python =
		image_new(&(ImageInfo){ IMAGE_RUNTIME, .path = "[python]" }, NULL, NULL);
	scene_add_one(scene, scene->threads[0], &(Frame){ python, 1042, false }, 1);
	scene_close(scene);

	g_autoptr(Reader) reader = scene_open(scene, 0);
	const Tables *tables = reader_load(reader, ALL_TIME, READ_LEAVES, NULL);
	const StoredFrame *frame = &tables->frames[1];
	const Function *function = &tables->functions[frame->function].function;
	ck_assert_int_eq(tables->images[frame->image].kind, IMAGE_RUNTIME);
	ck_assert_int_eq(function->source, NAMES_RUNTIME);
	ck_assert_str_eq(function->file, "cart.py");
	ck_assert_uint_eq(function->first_line, 40);
	ck_assert_uint_eq(frame->offset - function->start, 42);
}
END_TEST

TEST(a_slow_file_is_asked_again_for_its_name_or_its_reason)
{
	const Function answers[] = {
		{ .size = 64, .name = "late", .source = NAMES_SYMTAB },
		{ .unnamed = UNNAMED_NOT_ELF },
		{ .unnamed = UNNAMED_FILE_SLOW },
	};
	for (const Function *answer = answers; answer < answers + G_N_ELEMENTS(answers); answer++) {
		Function given = { .unnamed = UNNAMED_FILE_SLOW };
		g_autoptr(Scene) scene =
			scene_new(2, (WriterOptions){ find_given, .data = &given });
		scene_add_one(scene, scene->threads[0], &(Frame){ scene->images[0], 8, false }, 1);
		writer_flush(scene->writer, false, NULL);
		given = *answer;
		scene_close(scene);

		g_autoptr(Reader) reader = scene_open(scene, 0);
		const Tables *tables = reader_load(reader, ALL_TIME, READ_LEAVES, NULL);
		ck_assert_int_eq(tables->frames[1].unnamed, answer->unnamed);
		ck_assert_str_eq(tables->functions[tables->frames[1].function].function.name,
				 answer->name ?: DAMAGED_NAME);
	}
}
END_TEST

TEST(the_pieces_of_a_gap_are_joined_and_clipped_to_the_range)
{
	g_autoptr(Scene) scene = scene_new(3, (WriterOptions){ 0 });
	for (int64_t second = 1; second < 30; second++) {
		TimeRange piece = { second * NS_PER_SECOND, (second + 1) * NS_PER_SECOND };
		writer_add_gap(scene->writer, &(Gap){ piece, GAP_CGROUP_GONE, "/web" });
		writer_add_gap(scene->writer, &(Gap){ piece, GAP_CGROUP_GONE, "/db" });
		writer_flush(scene->writer, false, NULL);
	}
	scene_close(scene);

	g_autoptr(Reader) reader = scene_open(scene, 0);
	TimeRange range = { SCENE_EPOCH + 5 * NS_PER_SECOND, INT64_MAX };
	const Tables *tables = reader_load(reader, range, 0, NULL);
	ck_assert_uint_eq(tables->gap_count, 2);
	ck_assert_int_eq(tables->gaps[1].reason, GAP_CGROUP_GONE);
	ck_assert_str_eq(tables->gaps[1].subject, "/db");
	ck_assert_int_eq(tables->gaps[1].range.start, range.start);
	ck_assert_int_eq(tables->gaps[1].range.end, SCENE_EPOCH + 30 * NS_PER_SECOND);
}
END_TEST

TEST(reasons_of_a_later_tally_are_read_as_unknown)
{
	Function given = { .unnamed = 200 };
	g_autoptr(Scene) scene = scene_new(4, (WriterOptions){ find_given, .data = &given });
	writer_add(scene->writer, &(Sample){ .thread = scene->threads[0],
					     .count = 1,
					     .cut = 200,
					     .depth = 1,
					     .frames = &(Frame){ scene->images[0], 8, false } });
	writer_add_gap(scene->writer, &(Gap){ { 1, 2 }, 200, NULL });
	scene_close(scene);

	g_autoptr(Reader) reader = scene_open(scene, 0);
	const Tables *tables = reader_load(reader, ALL_TIME, READ_SAMPLES, NULL);
	size_t count;
	ck_assert_int_eq(reader_next_rows(reader, &count)->cut, CUT_UNKNOWN);
	ck_assert_int_eq(tables->frames[1].unnamed, UNNAMED_UNKNOWN);
	ck_assert_int_eq(tables->gaps[0].reason, GAP_UNKNOWN);
	ck_assert_ptr_null(reader_damage(reader));
}
END_TEST

TEST(joining_chunks_keeps_those_of_any_type)
{
	g_auto(Packer) packer = packer_start(0, 1);
	for (int i = 0; i < 2; i++) {
		Columns out = { 0 };
		put_number(&out, HEADS, 7);
		packer_put(&packer, 99, NO_SPAN, &out);
	}
	g_autoptr(GBytes) loose = g_bytes_new(packer.bytes->str, packer.bytes->len);
	g_autoptr(GBytes) tight = compact_file(loose, 0);
	Cursor cursor = cursor_over(g_bytes_get_data(tight, NULL), g_bytes_get_size(tight));
	cursor_skip(&cursor, PREAMBLE_SIZE);
	Chunk chunk;
	ck_assert_int_eq(chunk_take(&cursor, 0, &chunk), CHUNK_SOUND);
	ck_assert_int_eq(chunk.type, 99);
}
END_TEST
