/* The readings of vital signs that wait to be written to one file, and the ids of their cgroups. */
#pragma once

#include "libsample/store/format/chunk.h"
#include "libsample/store/vitals.h"

typedef struct VitalTable VitalTable;

VitalTable *vital_table_new(void);
void vital_table_free(VitalTable *table);

/* Its times are wall times. */
void vital_table_add(VitalTable *table, const VitalReading *reading);
size_t vital_table_pending(const VitalTable *table);
/* Whether it is time for another file. */
bool vital_table_is_full(const VitalTable *table);

/*
 * Joins each cgroup's readings into longer ones, until at most `most` are pending. Sums stay exact.
 * If there are more cgroups than that, those that were read for the shortest time go.
 */
void vital_table_coarsen(VitalTable *table, size_t most);

/* Writes what is pending. */
void vital_table_put(VitalTable *table, Packer *packer);
