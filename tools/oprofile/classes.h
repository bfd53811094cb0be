/*
 * OProfile's classes, which are a report's columns: one for each event or, if there is only one
 * event, for each thread, process or CPU.
 */
#pragma once

#include "tools/oprofile/separation.h"
#include "tools/profile/profile.h"

#include <stdio.h>

typedef struct {
	const Profile *profile;
	const struct Axis *axis; /* NULL for events */
	GArray *ids;		 /* of uint32_t, ascending */
	uint32_t count;
} Classes;

/* The DetailFlags that a profile needs to be split by `separation`. */
unsigned classes_detail(Separation separation);

/* Takes the first kind in `separation` of which the profile has several. */
Classes classes_find(const Profile *profile, Separation separation);
void classes_clear(Classes *classes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Classes, classes_clear)

uint32_t classes_index(const Classes *classes, const ProfileRow *row);

/* "cpu:1", or an event and its count. */
char *classes_label(const Classes *classes, uint32_t index);
/* Prints a line for each class. Events get none, since old_heading() lists them. */
void classes_heading(const Classes *classes, FILE *out);
