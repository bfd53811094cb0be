/* Which samples a query is about, and the filters that decide it for every source alike. */
#pragma once

#include "libsample/store/header.h"

/*
 * A sample must pass every field, and one member of each list. A NULL list passes everything.
 * A copy borrows the lists.
 */
typedef struct {
	/* [since, until) in ns since the epoch; open at INT64_MIN and INT64_MAX. */
	int64_t since, until;
	bool since_is_offset, until_is_offset; /* that end counts from the first sample held */
	GStrv events;		    /* "wall" is CPU time and blocked time as one event */
	GArray *pids, *tids, *cpus; /* of uint32_t */

	/* See text_filters. */
	GStrv hosts, comms;
	GStrv cgroups, services, containers;
	GStrv processes, excluded_processes;
	GStrv images, excluded_images;
	GStrv focus, ignore;

	GStrv labels;	/* KEY=VALUE, of which a pushed sample must have each */
	unsigned waits; /* a bit for each WaitReason that passes; 0 passes every sample */
	int idle;	/* waits for work count like any other */
	int no_inline;
	bool native; /* an interpreter's own code counts for its image, not for its caller's */
} Selection;

#define SELECT_ALL ((Selection){ .since = INT64_MIN, .until = INT64_MAX })

/* Frees the lists. */
void selection_clear(Selection *selection);

/* The text of a sample that a filter looks at. */
typedef enum {
	TEXT_HOST,
	TEXT_COMM,
	TEXT_PROCESS, /* the path of the executable */
	TEXT_CGROUP,
	TEXT_SERVICE,
	TEXT_CONTAINER, /* its id, or its name */
	TEXT_IMAGE,	/* the path of the one that the sample is charged to */
	TEXT_SYMBOL,	/* of any function on the stack */
} SampleText;

/* A new filter is a field of Selection and a row of this table: flags and sources follow it. */
typedef struct {
	const char *flag; /* NULL if no flag sets it */
	const char *value_name, *help;
	size_t field; /* the offset of its patterns in a Selection */
	bool (*matches)(const char *pattern, const char *text);
	SampleText text;
	bool excludes;
} TextFilter;

/* It ends in a row without `matches`. */
extern const TextFilter text_filters[];

GStrv selection_patterns(const Selection *selection, const TextFilter *filter);

bool selection_has_range(const Selection *selection);
/* Whether the selection asks for only some threads or code. */
bool selection_has_filter(const Selection *selection);
bool selection_looks_at(const Selection *selection, SampleText text);

/* For all but TEXT_SYMBOL. `value` is NULL when unknown. */
bool selection_passes(const Selection *selection, SampleText text, const char *value);
/* For TEXT_SERVICE and TEXT_CONTAINER together. `host_name` is as for cgroup_service(). */
bool selection_passes_service(const Selection *selection, const char *cgroup,
			      const char *host_name);
/* `ids` is a selection's pids, tids or cpus. NULL passes every id. */
bool id_passes(const GArray *ids, uint32_t id);
bool selection_has_counter(const Selection *selection, const Header *header, uint32_t counter);

/*
 * Marks say whether a function matches --focus or --ignore, in the lowest two bits. A stack's marks
 * are the union of those of its functions. `label` is from function_label().
 */
uint8_t selection_marks(const Selection *selection, const char *name, const char *label);
bool selection_passes_marks(const Selection *selection, uint8_t marks);
