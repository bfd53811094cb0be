/* Gives the images, processes and threads of one file their ids, from 1, and defines them. */
#pragma once

#include "libsample/store/format/chunk.h"
#include "libsample/store/sample.h"

typedef struct Catalog Catalog;

Catalog *catalog_new(void);
void catalog_free(Catalog *catalog);

uint32_t catalog_image_id(Catalog *catalog, Image *image);
uint32_t catalog_thread_id(Catalog *catalog, Thread *thread);
void catalog_add_exit(Catalog *catalog, Process *process, uint64_t time);

/* NULL once catalog_release() has dropped the image. */
Image *catalog_image(const Catalog *catalog, uint32_t id);
/* The first thread with the same comm, cgroup and executable, which stands for it in totals. */
uint32_t catalog_first_alike(const Catalog *catalog, uint32_t thread);

/* Whether enough is pending that catalog_put() should be called. */
bool catalog_is_due(const Catalog *catalog);
/* Whether it is time for another file. */
bool catalog_is_full(const Catalog *catalog);

/* Writes the definitions that were added since the last call. */
void catalog_put(Catalog *catalog, Packer *packer, ClockPair clock);
/*
 * Drops the objects to which only the catalog has a reference, since no sample can name them again.
 */
void catalog_release(Catalog *catalog);
