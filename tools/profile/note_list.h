/* Sentences on what a profile did not see, each with how much it matters. */
#pragma once

#include <glib.h>

typedef struct NoteList NoteList;

NoteList *note_list_new(void);

/* `percent` is about how much of the profile it affects. */
void note_list_add(NoteList *list, double percent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/*
 * Moves the notes to `sentences`, as strings from g_malloc() and the highest percentage first.
 * Frees the list.
 */
void note_list_finish(NoteList *list, GPtrArray *sentences);

/* For a plain GPtrArray of sentences, whose order is the caller's. */
#define add_note(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))
