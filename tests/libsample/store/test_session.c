#include "libsample/control/control.h"
#include "tests/libsample/store/scene.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static char *path_in(const Scene *scene, const char *name)
{
	return g_build_filename(scene->directory, name, NULL);
}

static size_t count_files(const char *directory)
{
	g_auto(GStrv) paths = session_list(directory, NULL);
	return paths ? g_strv_length(paths) : 0;
}

static void reopen(Scene *scene, const char *directory, SessionKind kind)
{
	g_clear_pointer(&scene->writer, writer_free);
	session_close(scene->session);
	g_autoptr(GError) error = NULL;
	scene->session = session_open(directory, kind, &error);
	ck_assert_no_error(error);
	scene_restart(scene, (WriterOptions){ 0 });
}

TEST(a_directory_has_one_writer_at_a_time)
{
	g_autoptr(Scene) scene = scene_new(1, (WriterOptions){ 0 });
	g_autoptr(GError) error = NULL;
	ck_assert_ptr_null(session_open(scene->directory, SESSION_SHARED, &error));
	ck_assert(g_error_matches(error, STORE_ERROR, STORE_ERROR_BUSY));
	reopen(scene, scene->directory, SESSION_PRIVATE);
	ck_assert(!control_is_running(scene->directory));
	ck_assert(control_flush(scene->directory, NULL));
}
END_TEST

TEST(a_session_that_lost_its_lock_knows_and_leaves_the_next_one_alone)
{
	g_autoptr(Scene) scene = scene_new(1, (WriterOptions){ 0 });
	g_autofree char *lock = path_in(scene, "lock");
	ck_assert(session_is_in_place(scene->session));
	unlink(lock);
	Session *old = scene->session;
	scene->session = session_open(scene->directory, SESSION_PRIVATE, NULL);
	ck_assert(!session_is_in_place(old));
	session_close(old);
	ck_assert(session_is_in_place(scene->session));
}
END_TEST

TEST(retiring_keeps_one_run_before_and_other_files)
{
	g_autoptr(Scene) scene = scene_new(2, (WriterOptions){ .file_age = NS_PER_SECOND });
	g_autofree char *previous = path_in(scene, PREVIOUS_DIRECTORY);
	g_autofree char *notes = path_in(scene, "notes.tally");
	g_file_set_contents(notes, "mine", -1, NULL);
	scene_run(scene, 3, 5);
	ck_assert(session_retire(scene->session, NULL));
	ck_assert_uint_eq(count_files(previous), 3);
	ck_assert(session_retire(scene->session, NULL));
	ck_assert_uint_eq(count_files(previous), 3);

	scene_restart(scene, (WriterOptions){ 0 });
	scene_close(scene);
	ck_assert(session_retire(scene->session, NULL));
	ck_assert_uint_eq(count_files(previous), 1);
	ck_assert_uint_eq(count_files(scene->directory), 0);
	ck_assert(g_file_test(notes, G_FILE_TEST_EXISTS));
}
END_TEST

TEST(staged_files_show_only_once_committed)
{
	g_autoptr(Scene) scene = scene_new(3, (WriterOptions){ 0 });
	g_autofree char *target = path_in(scene, "target");
	reopen(scene, target, SESSION_STAGED);
	scene_run(scene, 1, 5);
	ck_assert_uint_eq(count_files(target), 0);
	reopen(scene, scene->directory, SESSION_PRIVATE);
	ck_assert(!g_file_test(target, G_FILE_TEST_EXISTS));

	reopen(scene, target, SESSION_STAGED);
	scene_close(scene);
	ck_assert(session_commit(scene->session, NULL));
	ck_assert_uint_eq(count_files(target), 1);
	struct stat status;
	stat(target, &status);
	ck_assert_uint_eq(status.st_mode & 0777, 0700);
}
END_TEST

TEST(planted_links_are_not_followed)
{
	g_autoptr(Scene) scene = scene_new(4, (WriterOptions){ 0 });
	g_autofree char *outside = path_in(scene, "outside");
	g_autofree char *victim = path_in(scene, "outside/000001-000001.tally");
	g_autofree char *target = path_in(scene, "target");
	mkdir(outside, 0700);
	mkdir(target, 0700);
	g_file_set_contents(victim, "precious", -1, NULL);
	const char *names[] = { "lock", "000001-000001.tally", "000002-000000.tally.new",
				CONTROL_SOCKET, PREVIOUS_DIRECTORY };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *link = g_build_filename(target, names[i], NULL);
		ck_assert_int_eq(
			symlink(g_str_equal(names[i], PREVIOUS_DIRECTORY) ? outside : victim, link),
			0);
	}

	reopen(scene, target, SESSION_SHARED);
	session_set_retention(scene->session, (Retention){ .max_size = 4000 });
	int listener = control_listen(scene->session, NULL);
	ck_assert(control_is_running(target));
	close(listener);
	scene_run(scene, 30, 5);
	ck_assert(session_retire(scene->session, NULL));

	g_autofree char *content = NULL;
	g_file_get_contents(victim, &content, NULL, NULL);
	ck_assert_str_eq(content, "precious");
	ck_assert_uint_eq(count_files(outside), 1);
}
END_TEST

TEST(the_size_bound_holds_after_every_flush_and_keeps_the_newest)
{
	const uint64_t bound = 30000;
	g_autoptr(Scene) scene = scene_new(5, (WriterOptions){ 0 });
	session_set_retention(scene->session, (Retention){ .max_size = bound });
	for (int second = 0; second < 60; second++) {
		scene_run(scene, 1, second == 30 ? 2000 : 40);
		g_auto(Readout) readout = scene_read(scene, ALL_TIME, 0);
		ck_assert_uint_le(readout.bytes, bound);
		ck_assert(second < 30 || readout.bytes > bound / 2);
	}
	ck_assert_uint_eq(writer_totals(scene->writer).samples, scene->sample_count);
}
END_TEST

TEST(files_older_than_the_age_bound_go)
{
	g_autoptr(Scene) scene = scene_new(6, (WriterOptions){ .file_age = NS_PER_SECOND });
	scene_run(scene, 2, 5);
	g_autofree char *first = scene_path(scene, 0);
	struct timespec two_days_ago = { time(NULL) - 2 * 86400, 0 };
	utimensat(AT_FDCWD, first, (struct timespec[]){ two_days_ago, two_days_ago }, 0);
	session_set_retention(scene->session, (Retention){ .max_age = 86400 * NS_PER_SECOND });
	scene_run(scene, 1, 5);
	ck_assert(!g_file_test(first, G_FILE_TEST_EXISTS));
	ck_assert_uint_eq(count_files(scene->directory), 2);
}
END_TEST

TEST(a_fifo_in_place_of_a_file_is_refused_at_once)
{
	g_autoptr(Scene) scene = scene_new(7, (WriterOptions){ 0 });
	g_autofree char *fifo = path_in(scene, "000001-000001.tally");
	mkfifo(fifo, 0600);
	g_autoptr(GError) error = NULL;
	ck_assert_ptr_null(reader_open(fifo, &error));
	ck_assert(g_str_has_suffix(error->message, "is not a regular file"));
}
END_TEST
