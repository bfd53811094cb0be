#include "tools/profile/note_list.h"

typedef struct {
	double percent;
	char *text;
} Note;

struct NoteList {
	GArray *notes;
};

NoteList *note_list_new(void)
{
	NoteList *list = g_new(NoteList, 1);
	list->notes = g_array_new(FALSE, FALSE, sizeof(Note));
	return list;
}

void note_list_add(NoteList *list, double percent, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	Note note = { percent, g_strchomp(g_strdup_vprintf(format, arguments)) };
	va_end(arguments);
	g_array_append_val(list->notes, note);
}

static int weightiest_first(const void *left, const void *right)
{
	const Note *a = left, *b = right;
	return (a->percent < b->percent) - (a->percent > b->percent);
}

void note_list_finish(NoteList *list, GPtrArray *sentences)
{
	g_array_sort(list->notes, weightiest_first);
	for (size_t i = 0; i < list->notes->len; i++)
		g_ptr_array_add(sentences, g_array_index(list->notes, Note, i).text);
	g_array_unref(list->notes);
	g_free(list);
}
