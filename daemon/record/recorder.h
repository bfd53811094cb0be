/*
 * One run of live sampling into a session: counters, a collector and the loop between them. `tally
 * record` and the daemon share it, and differ only in how they start and end.
 */
#pragma once

#include "daemon/collect/collector.h"
#include "daemon/record/gap_list.h"
#include "daemon/record/pacer.h"
#include "daemon/settings.h"

typedef struct Recorder Recorder;

typedef struct {
	const Settings *settings; /* must outlive the recorder */
	pid_t command;		  /* held before its exec; 0 for none */
	const char *command_name; /* for FACT_COMMAND; may be NULL */
	const char *cache;	  /* a directory for kernel symbols and rules; NULL for none */
	Pacer *pacer;		  /* for --alloc, else NULL; must outlive the recorder */
	GapList *gaps; /* each gap that is stored is added here too; must outlive the recorder */
	/* Called about once a second, with the queue to the writer. May be NULL. */
	void (*on_tick)(void *context, WriterQueue *writer_queue);
	void *context;
} RecorderOptions;

/* Opens the counters. Nothing is sampled or written yet, and no thread is started. */
Recorder *recorder_open(const RecorderOptions *options, GError **error);
/* Drops what was not flushed. */
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

const Header *recorder_header(const Recorder *recorder);
/* "bpf", "copy", "fp" or "none". */
const char *recorder_unwinder(const Recorder *recorder);
/* As kernel_unwinder_run_time(); 0 without BPF. */
uint64_t recorder_bpf_time(const Recorder *recorder);
/* As sampler_why_no_waits(). */
char *recorder_why_no_waits(const Recorder *recorder);
/* As sampler_why_no_deaths(). */
char *recorder_why_no_deaths(const Recorder *recorder);
/* Sentences on what is not sampled, as of the last flush. They are stored too. */
const GPtrArray *recorder_notes(const Recorder *recorder);

/*
 * Starts sampling, or lets a held command's exec do so. It starts threads, which take the caller's
 * signal mask and capabilities. Nothing is written before the first flush.
 */
bool recorder_start(Recorder *recorder, Session *session, GError **error);

/*
 * Collects, and flushes as the settings say, until one of `fds` is readable or the monotonic
 * clock reaches `deadline`. Gives the index of that descriptor, or -1.
 */
int recorder_run(Recorder *recorder, const int *fds, size_t count, uint64_t deadline);

/* Called on the writer's thread, so it must not block. `error` is NULL if all went well. */
typedef void FlushDone(void *context, const GError *error);
/* Has all that was sampled until now written. It does not wait for that. `done` may be NULL. */
void recorder_flush(Recorder *recorder, bool sync, FlushDone *done, void *context);

/* Stores a gap in sampling from before the recorder started. */
void recorder_add_gap(Recorder *recorder, const Gap *gap);
/* Adds a clause from g_malloc() for each part of the scope that is not being sampled now. */
void recorder_list_problems(const Recorder *recorder, GPtrArray *problems);

/* As of the last flush. `failure`, to be freed, is why that one failed, or NULL. */
WriterTotals recorder_totals(Recorder *recorder, char **failure);
/* The collector, for asking what it has seen so far. */
const Collector *recorder_collector(const Recorder *recorder);

/* Stops sampling and completes the samples. Lends the writer, for last facts and writer_close(). */
Writer *recorder_stop(Recorder *recorder);
