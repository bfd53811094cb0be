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

/* With `at_once` there is no thread, and a job is finished before it has been submitted. */
Loader *loader_new(bool at_once);
/*
 * Finishes the jobs that it has, unless they are stuck. Later jobs run at once, or after stuck ones
 * never.
 */
void loader_stop(Loader *loader);
void loader_free(Loader *loader);

void loader_submit(Loader *loader, const JobKind *kind, void *job);
/* For a job that reads from that device. Only a few of those run or wait for a thread at once. */
void loader_submit_on(Loader *loader, dev_t device, const JobKind *kind, void *job);
/* A job with nothing to finish: `function` frees `data`. */
void loader_call(Loader *loader, void (*function)(void *data), void *data);

/* Polls as readable when loader_collect() has something to do. */
int loader_fd(const Loader *loader);
/* Makes it so. This one is for any thread. */
void loader_ring(Loader *loader);
bool loader_is_idle(const Loader *loader);
/* Finishes the jobs that have run, and replaces threads that are stuck. False if none had run. */
bool loader_collect(Loader *loader);
/* Collects, until some job has run. False if all of them are stuck instead, or there is none. */
bool loader_wait(Loader *loader);
