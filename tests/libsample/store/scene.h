/*
 * A temporary session, made-up samples for it, and a ledger of what they add up to. A ledger maps
 * the full description of a row to its count and weight, so two are equal only if nothing differs.
 */
#pragma once

#include "libsample/store/history/plan.h"
#include "libsample/store/writer.h"

enum {
	SCENE_IMAGES = 3,
	SCENE_THREADS = 6,
};

#define SCENE_EPOCH (1700000000 * NS_PER_SECOND)

typedef GHashTable Ledger;

typedef struct {
	char *directory;
	Session *session;
	Writer *writer;
	Image *images[SCENE_IMAGES];
	Thread *threads[SCENE_THREADS];
	GRand *random;
	uint64_t now; /* monotonic: SCENE_EPOCH is its 0 */
	Ledger *added;
	uint64_t sample_count;
} Scene;

/* Its rows have a resolution of one second. Every 64 bytes of code but each fifth are a function.
 */
Scene *scene_new(uint32_t seed, WriterOptions options);
void scene_free(Scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)

/* Starts another run. */
void scene_restart(Scene *scene, WriterOptions options);
/* Adds random samples over the next second. */
void scene_add(Scene *scene, size_t count);
/* That many seconds of samples, flushed after each. */
void scene_run(Scene *scene, size_t seconds, size_t per_second);
void scene_close(Scene *scene);
/* As `tally compact` does. */
bool scene_shrink(Scene *scene, Retention bounds, GError **error);
/* Of the session's files, oldest first. */
char *scene_path(const Scene *scene, size_t index);
Reader *scene_open(const Scene *scene, size_t index);
/* Adds one sample, now. */
void scene_add_one(Scene *scene, Thread *thread, const Frame *frames, size_t depth);

typedef struct {
	Ledger *ledger;
	uint64_t samples;
	uint64_t weight;
	uint64_t rows, estimated_rows;
	uint64_t lost[LOSS_REASON_COUNT];
	size_t files, warnings;
	uint64_t bytes;
} Readout;

/* The ledger describes as much as `detail` gives. */
Readout scene_read(const Scene *scene, TimeRange range, ReadDetail detail);
/* Reads what a plan says, as the commands do. */
Readout scene_ask(const Scene *scene, ReadRequest request);
Readout readout_of(Reader *reader, TimeRange range, ReadDetail detail);
void readout_clear(Readout *readout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Readout, readout_clear)

void assert_ledgers_equal(Ledger *actual, Ledger *expected);
