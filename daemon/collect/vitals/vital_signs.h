/* Has a loader read the vital signs every few seconds, stores them, and logs throttling. */
#pragma once

#include "daemon/collect/loader.h"
#include "daemon/collect/machine.h"
#include "daemon/collect/writer_queue.h"

typedef struct VitalSigns VitalSigns;

/* `roots` is as for vital_rounds_new(). It takes a first reading, for the next to count from. */
VitalSigns *vital_signs_new(const Machine *machine, const char *const *roots, Loader *loader,
			    WriterQueue *writer_queue);
/* After loader_stop(). */
void vital_signs_free(VitalSigns *signs);

/* A cgroup that has samples is read more often, where not all can be read each time. */
void vital_signs_note_sample(VitalSigns *signs, uint64_t cgroup_id);
/* Call it about once a second. */
void vital_signs_tick(VitalSigns *signs, uint64_t now);
/* Starts a round now for a reader that is waiting, unless one has only just been started. */
void vital_signs_refresh(VitalSigns *signs, uint64_t now);
/* Whether a reading that began before `time` is under way, and not yet late. */
bool vital_signs_are_being_read(const VitalSigns *signs, uint64_t time);
