#include "tests/libsample/store/scene.h"
#include "tests/unit.h"
#include "tools/query/store.h"

#include <stdatomic.h>

enum {
	ASKERS = 4
};

static Scene *running_scene(size_t seconds)
{
	Scene *scene = scene_new(1, (WriterOptions){ .file_age = NS_PER_SECOND });
	scene_run(scene, seconds, 150);
	return scene;
}

static QueryStore *store_of(const Scene *scene)
{
	return query_store_open(&(Location){ .path = scene->directory }, NULL);
}

static uint64_t samples_in(QueryStore *store, unsigned flags)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Profile) profile =
		query_store_ask(store, &(Query){ SELECT_ALL, .detail.flags = flags }, NULL, &error);
	if (error)
		ck_abort_msg("%s", error->message);
	return profile->coverage.samples;
}

TEST(open_store_sees_what_was_written_since)
{
	g_autoptr(Scene) scene = running_scene(2);
	g_autoptr(QueryStore) store = store_of(scene);
	uint64_t before = scene->sample_count;
	ck_assert_uint_eq(samples_in(store, 0), before);
	scene_run(scene, 3, 150);
	ck_assert_uint_gt(scene->sample_count, before);
	ck_assert_uint_eq(samples_in(store, DETAIL_STACKS), scene->sample_count);
}
END_TEST

typedef struct {
	QueryStore *store;
	uint64_t expected;
	atomic_bool stop;
	atomic_uint wrong_answers;
} Askers;

static void *keep_asking(void *data)
{
	Askers *askers = data;
	do {
		askers->wrong_answers += samples_in(askers->store, 0) != askers->expected;
		askers->wrong_answers +=
			samples_in(askers->store, DETAIL_WITHOUT_CODE) != askers->expected;
	} while (!askers->stop);
	return NULL;
}

TEST(threads_get_whole_answers_while_the_session_is_thinned)
{
	g_autoptr(Scene) scene = running_scene(24);
	scene_close(scene);
	g_autoptr(QueryStore) store = store_of(scene);
	Askers askers = { store, .expected = scene->sample_count };
	GThread *threads[ASKERS];
	for (size_t i = 0; i < ASKERS; i++)
		threads[i] = g_thread_new("asker", keep_asking, &askers);
	bool shrunk = scene_shrink(scene, (Retention){ .max_size = 100000 }, NULL);
	askers.stop = true;
	for (size_t i = 0; i < ASKERS; i++)
		g_thread_join(threads[i]);
	ck_assert(shrunk);
	ck_assert_uint_eq(askers.wrong_answers, 0);

	g_autoptr(Profile) stacks = query_store_ask(
		store, &(Query){ SELECT_ALL, .detail.flags = DETAIL_STACKS }, NULL, NULL);
	ck_assert(stacks->precision.estimated && stacks->precision.thinned_until);
}
END_TEST

static bool cancel(G_GNUC_UNUSED void *data, G_GNUC_UNUSED uint64_t done,
		   G_GNUC_UNUSED uint64_t total)
{
	return false;
}

TEST(cancelled_query_leaves_the_store_usable)
{
	g_autoptr(Scene) scene = running_scene(6);
	g_autoptr(QueryStore) store = store_of(scene);
	g_autoptr(GError) error = NULL;
	ck_assert_ptr_null(query_store_ask(store, &(Query){ .selection = SELECT_ALL },
					   &(ProgressCallback){ .update = cancel }, &error));
	ck_assert(g_error_matches(error, QUERY_ERROR, QUERY_ERROR_CANCELLED));
	ck_assert_uint_eq(samples_in(store, 0), scene->sample_count);
}
END_TEST
