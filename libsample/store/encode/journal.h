/*
 * What a run stores besides samples. Facts and notes go into every file. Intervals, losses and gaps
 * stay here until they are known to be written, so a failed write loses none. Times are wall times.
 */
#pragma once

#include "libsample/store/format/chunk.h"

typedef struct Journal Journal;

Journal *journal_new(void);
void journal_free(Journal *journal);

/* With NOTE_KEY it adds a note; with another key it replaces the value. */
void journal_set_fact(Journal *journal, const char *key, const char *value);
void journal_add_interval(Journal *journal, TimeRange interval);
void journal_add_loss(Journal *journal, const Loss *loss);
void journal_add_gap(Journal *journal, const Gap *gap);

bool journal_has_news(const Journal *journal);
void journal_put(const Journal *journal, Packer *packer, ClockPair clock, bool new_file);
/* Call it once the output of the last journal_put() is on disk. */
void journal_confirm(Journal *journal);
