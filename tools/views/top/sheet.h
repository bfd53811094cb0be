/* What one of top's views shows: rows of printable text, and what each of them stands for. */
#pragma once

#include "tools/profile/profile.h"
#include "tools/views/annotate/layout.h"

typedef enum {
	VIEW_FUNCTIONS,
	VIEW_PROCESSES,
	VIEW_SERVICES,
	VIEW_CALLERS,
	VIEW_CALLEES,
	VIEW_CODE,
} ViewKind;

typedef enum {
	ORDER_SELF,
	ORDER_TOTAL,
	ORDER_NAME,
	ORDER_COUNT
} Order;

typedef enum {
	CODE_BEST,
	CODE_ASSEMBLY,
	CODE_BOTH,
	CODE_COUNT
} CodeForm;

/* A function, a process or a service, in terms that hold from one profile to the next. */
typedef struct {
	char *name;  /* NULL for a row that leads nowhere */
	char *image; /* a path; NULL for a process or a service */
	uint32_t pid;
	bool is_service;
} Subject;

typedef struct {
	ViewKind kind;
	/* Whose functions, callers or code are shown. Without a name, it means all processes. */
	Subject subject;
	Order order;
	CodeForm form;
	GString *filter;
} TopView;

typedef struct {
	GArray *rows;		   /* of Row: the headings, and then what can be chosen */
	GArray *subjects;	   /* of Subject, for each row */
	const char *empty_message; /* what to say if there are no rows */
} Sheet;

/* What the view needs of the profile. */
Detail top_view_detail(const TopView *view);

Sheet *sheet_new(Profile *profile, const TopView *view, const SourcePaths *paths);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

Subject subject_copy(const Subject *subject);
void subject_clear(Subject *subject);
bool subject_equal(const Subject *a, const Subject *b);
