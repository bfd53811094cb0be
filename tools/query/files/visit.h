/* Reads what files hold beside their samples: vital signs, or the log. */
#pragma once

#include "libsample/store/history/plan.h"
#include "tools/query/query.h"

typedef struct {
	/*
	 * Called first, and again if files were thinned meanwhile. It must forget all that `take`
	 * was given.
	 */
	void (*start)(void *data);
	/* Each file comes loaded, oldest first. False stops the reading. */
	bool (*take)(void *data, const Reader *reader, const Tables *tables, GError **error);
	void *data;
} FileVisitor;

/* `damage` gets a sentence from g_malloc() for each file that could not be read whole. */
bool files_visit(const char *path, const ReadRequest *request, const FileVisitor *visitor,
		 GPtrArray *damage, const ProgressCallback *on_progress, GError **error);
