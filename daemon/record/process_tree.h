/*
 * Some processes and all that they start, picked out of the records of the whole machine. A process
 * belongs from its fork until its pid goes to another, so its last moments after exit count too.
 */
#pragma once

#include "daemon/collect/records.h"

#include <glib.h>

typedef struct ProcessTree ProcessTree;

/* `roots` is of pid_t. With `from_exec`, its one process belongs only from its next exec. */
ProcessTree *process_tree_new(const GArray *roots, bool from_exec, uint64_t now);
void process_tree_free(ProcessTree *tree);

/* Takes each record that is not a sample, in order. False for one about another process. */
bool process_tree_follow(ProcessTree *tree, uint32_t type, const SideRecord *record);
bool process_tree_has(const ProcessTree *tree, uint32_t pid);

/* Adds a process that is known to belong, though the record of its fork was lost. */
void process_tree_adopt(ProcessTree *tree, uint32_t pid, uint64_t time);
/* After records were lost: asks /proc, and drops each process whose pid has gone to another. */
void process_tree_verify(ProcessTree *tree);
/*
 * Forgets the processes that were seen to be gone before `time`, up to which records were followed.
 */
void process_tree_expire(ProcessTree *tree, uint64_t time);
