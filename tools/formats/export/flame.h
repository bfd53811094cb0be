/* What a flame graph draws: a call tree of labels, under the name of each process. */
#pragma once

#include "tools/formats/export/flame_rows.h"
#include "tools/profile/call_tree.h"

typedef enum {
	FLAME_PROCESS, /* also the root */
	FLAME_MARKER,  /* "[truncated]" */
	FLAME_USER,
	FLAME_KERNEL,
	FLAME_GENERATED, /* or interpreted */
} FlameKind;

/* The strings are the profiles' own. */
typedef struct {
	const char *name;
	const char *image; /* a path; empty for no code, or for several that a comparison merged */
	FlameKind kind;
	bool inlined;
} FlameLabel;

typedef struct {
	const FlameSide *sides;
	size_t side_count;
	GPtrArray *labels;
	CallTree *tree; /* its symbols are labels, and siblings are in the order of their names */
	PathEnd *ends;	/* for each row, of one side after the other */
} Flame;

/*
 * Borrows the sides, of which a comparison has two. A rebuilt program may have another path, so
 * a comparison has no level of processes, and matches functions by their names alone. It has no
 * inlined calls either: the old binary is often gone, and they would all look new.
 *
 * The limits are those of a TreePlan, and NULL means too many nodes.
 */
Flame *flame_new(const FlameSide *sides, size_t side_count, double least_percent,
		 uint32_t most_nodes);
void flame_free(Flame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_free)

/* The name of the row's executable or, failing that, of its thread. */
const char *flame_process_name(const Profile *profile, const ProfileRow *row);
