/*
 * Runs work that may block, such as reading a file, away from the thread that drains the rings.
 * Work that is stuck holds up only other work on the same device.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* How long anything waits for a job. After that the job is late, and what needs it goes without. */
#define LOADING_DEADLINE UINT64_C(5000000000)

typedef struct Loader Loader;

typedef struct {
	/* On the loader's thread. It may outlive the loader, so it touches only what it owns. */
	void (*run)(void *job);
	/* Afterwards, on the submitter's thread. It frees the job. Skipped if `run` is stuck. */
	void (*finish)(void *job);
} JobKind;

/* With `at_once` there is no thread: loader_submit() runs and finishes a job before it returns. */
Loader *loader_new(bool at_once);
/*
 * Finishes the jobs that it has, unless they are stuck. Jobs that are submitted later run at once,
 * or never if some were stuck.
 */
void loader_stop(Loader *loader);
void loader_free(Loader *loader);

void loader_submit(Loader *loader, const JobKind *kind, void *job);
/* For a job that reads from `device`. Only a few jobs of a device are given to threads at once. */
void loader_submit_on(Loader *loader, dev_t device, const JobKind *kind, void *job);
/* A job with nothing to finish: `function` frees `data`. */
void loader_call(Loader *loader, void (*function)(void *data), void *data);

/* Polls as readable when loader_collect() has something to do. */
int loader_fd(const Loader *loader);
/* Makes loader_fd() readable. Unlike the other functions, any thread may call it. */
void loader_wake(Loader *loader);
bool loader_is_idle(const Loader *loader);
/* Finishes the jobs that have run, and replaces threads that are stuck. False if none had run. */
bool loader_collect(Loader *loader);
/* Waits until some job has run, and finishes it. False if there is none, or all are stuck. */
bool loader_wait(Loader *loader);
