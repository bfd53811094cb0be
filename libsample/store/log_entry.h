/* Something that happened to a process or a service, once or several times in a row. */
#pragma once

#include "libsample/store/header.h"

/* The counter whose rows have the stacks of crashes, with their process and their time. */
#define CRASH_EVENT "crashes"

/*
 * Only a run that keeps a log and vital signs has this fact. Its value is LOG_IS_WHOLE, or the
 * reason why the deaths of processes are not seen.
 */
#define FACT_LOG "log"
#define LOG_IS_WHOLE "whole"

/* These values are stored, but for the last. */
typedef enum {
	LOG_CRASH = 0,
	LOG_KILLED = 1,
	LOG_OOM = 2,
	LOG_FORKS = 3,
	LOG_THROTTLED = 4,
	LOG_STORED_KINDS,
	LOG_DEPLOY = LOG_STORED_KINDS, /* readers find these in the samples */
} LogKind;

/* Where a signal came from. These values are stored. */
typedef enum {
	ORIGIN_UNKNOWN = 0,
	ORIGIN_KERNEL = 1,
	ORIGIN_FAULT = 2, /* an instruction's, at a known address */
	ORIGIN_ITSELF = 3,
	ORIGIN_OTHER = 4,
	ORIGIN_COUNT
} SignalOrigin;

/* What is unknown is 0 or NULL. */
typedef struct {
	uint32_t pid;
	const char *comm;
	const char *cgroup, *host_name; /* as a Thread's */
} Party;

/* An entry that stands for several events has the pids and the address of the first. */
typedef struct {
	LogKind kind;
	TimeRange when; /* monotonic for a writer, wall from a reader; never empty */
	uint64_t count; /* of deaths, or of forks */
	Party subject;	/* for forks, a process that made many */
	Party other;	/* with ORIGIN_OTHER, the sender. For forks, a program that they ran */
	uint32_t signal;
	SignalOrigin origin;
	/* A fault's address; the most bytes that an OOM victim had resident; the ns throttled. */
	uint64_t amount;
	uint32_t site; /* a hash of where it crashed */
} LogEntry;

/* A word for JSON and tables: "crash". */
const char *log_kind_name(LogKind kind);
/* Whether entries of this kind are of single processes, and not of a state that a service is in. */
bool log_kind_is_death(LogKind kind);

/* A copy with strings of its own, for log_entry_clear(). */
LogEntry log_entry_copy(const LogEntry *entry);
void log_entry_clear(LogEntry *entry);
