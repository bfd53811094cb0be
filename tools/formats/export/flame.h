/* The tree that a flame graph draws: stacks merged by name, under the name of their process. */
#pragma once

#include "tools/profile/profile.h"

enum {
	FLAME_MAX_SIDES = 2
};

typedef enum {
	FLAME_PROCESS, /* also the root */
	FLAME_MARKER,  /* "[truncated]" */
	FLAME_USER,
	FLAME_KERNEL,
	FLAME_GENERATED,
} FlameKind;

/* The strings are the profiles' own. */
typedef struct {
	const char *name;
	const char *image; /* a path; empty for no code, or for several that a comparison merged */
	FlameKind kind;
	bool inlined;
} FlameLabel;

typedef struct {
	uint32_t parent; /* NO_INDEX at the root */
	uint32_t label;
	uint32_t depth;
} FlameNode;

typedef struct {
	Profile *sides[FLAME_MAX_SIDES];
	size_t side_count;
	GPtrArray *labels;
	FlameNode *nodes; /* in preorder from the root, siblings in the order of their names */
	uint32_t node_count;
	uint32_t *leaves[FLAME_MAX_SIDES]; /* the node of each row */
} Flame;

/*
 * `after` is NULL unless two profiles are compared. A rebuilt program may have another path, so a
 * comparison has no level of processes, and matches functions by their names alone. It has no
 * inlined calls either: the old binary is often gone, and they would all look new.
 */
Flame *flame_new(Profile *profile, Profile *after);
void flame_free(Flame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flame, flame_free)

/* Its executable's name or, failing that, its thread's. */
const char *flame_process_name(const Profile *profile, const ProfileRow *row);
