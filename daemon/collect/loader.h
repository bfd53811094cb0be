/* Runs work that may block, such as reading a file, away from the thread that drains the rings. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Loader Loader;

typedef struct {
	/* On the loader's thread. It may outlive the loader, so it touches only what it owns. */
	void (*run)(void *job);
	/* Afterwards, on the submitter's thread. It frees the job. Skipped if `run` is stuck. */
	void (*finish)(void *job);
} JobKind;

/* With `at_once` there is no thread, and a job is finished before it has been submitted. */
Loader *loader_new(bool at_once);
/*
 * Finishes the jobs that it has, unless they are stuck. Later jobs run at once, or after stuck ones
 * never.
 */
void loader_stop(Loader *loader);
void loader_free(Loader *loader);

void loader_submit(Loader *loader, const JobKind *kind, void *job);
/* A job with nothing to finish: `function` frees `data`. */
void loader_call(Loader *loader, void (*function)(void *data), void *data);

/* Polls as readable when there are jobs to finish. */
int loader_fd(const Loader *loader);
bool loader_is_idle(const Loader *loader);
/* Finishes the jobs that have run. False if none had. */
bool loader_collect(Loader *loader);
/* Waits at most that many ns for a job to have run. */
bool loader_wait(Loader *loader, uint64_t timeout);
/* Starts another thread in place of each one that is stuck. Call it about once a second. */
void loader_replace_stuck(Loader *loader);
