/* One stack as a list of numbers: symbols, or whatever else a tree is to be made of. */
#pragma once

#include "tools/profile/symbols.h"

/* It starts as zeros, and may be filled again and again. */
typedef struct {
	uint32_t *steps;
	size_t count, room;
	size_t self; /* the step that gets the self time, or NO_STEP */
	Weight weight;
	GArray *places; /* for call_path_fold_recursion(): where each symbol was put last */
} CallPath;

#define NO_STEP SIZE_MAX

void call_path_clear(CallPath *path);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallPath, call_path_clear)

void call_path_add(CallPath *path, uint32_t step);

/*
 * These replace the path with the symbols of a stack, innermost first, and without "[truncated]".
 */
void call_path_of_row(CallPath *path, Profile *profile, const ProfileRow *row, bool inlines);
void call_path_of_arc(CallPath *path, Profile *profile, const ProfileArc *arc);

void call_path_reverse(CallPath *path);
void call_path_drop_first(CallPath *path, size_t count);

/*
 * Takes out each round of a recursion, direct or mutual, that brings no new function: "a b a b a c"
 * becomes "a b a c". So every function stays on the path, and every call that is left was made.
 */
void call_path_fold_recursion(CallPath *path);
