/*
 * Which files answer a question about a session or an archive. They are sample files and summaries,
 * and hold no sample twice. The summaries serve as the index, so few files are opened to plan. A
 * plan never changes, and may be used from several threads.
 */
#pragma once

#include "libsample/store/reader.h"

enum {
	/* With this many draws, no share has a margin above 0.5 points at 95%. */
	PLAN_DRAWS = 40000
};

typedef struct {
	TimeRange range;
	ReadDetail detail; /* all that reader_load() will be asked for */
	/* With READ_TIMES or READ_VITALS: how coarse times may be, in ns. 0 asks for exact ones. */
	uint64_t step;
	/* With READ_LEAVES: only the function matters, not the address, line or inlined call. */
	bool by_function;
	/*
	 * Where exact totals cannot answer, a subsample will do if it is as precise as this many
	 * draws. 0 accepts no subsample.
	 */
	uint64_t draws;
	const char *counter; /* whose draws count; NULL for each run's first */
} ReadRequest;

typedef struct {
	const Header *header; /* NULL when it cannot be read; read_plan_reader() then says why */
	TimeRange span;
	uint64_t size;
	bool exact; /* else it gives rows that are `estimated`, or times coarser than were needed */
} Part;

typedef struct {
	const Part *parts; /* those that overlap the range, oldest first */
	size_t part_count;
	bool exact; /* whether all parts are exact */
	/* Roughly how many samples were taken in the range: what reading all would cost. */
	uint64_t samples;
	/* Covers the part of the range whose sample files are gone; or { 0, 0 }. */
	TimeRange thinned;
	TimeRange span;	   /* of all that is stored, in the range or not; or { 0, 0 } */
	size_t file_count; /* likewise */
	bool archived;
} ReadPlan;

/* The plan is exact wherever the request needs that and the files for it still exist. */
ReadPlan *read_plan_new(const char *path, const ReadRequest *request, GError **error);
void read_plan_free(ReadPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadPlan, read_plan_free)

/*
 * Opens one part. Load the reader with the range and detail of the request; `plan` must outlive it.
 * G_FILE_ERROR_NOENT means that the file was thinned since: drop what was read, and plan again.
 */
Reader *read_plan_reader(const ReadPlan *plan, size_t index, GError **error);
