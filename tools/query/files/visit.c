#include "tools/query/files/visit.h"

#include "tools/query/files/survey.h"

enum {
	MOST_ATTEMPTS = 12
};

static void add_damage(GPtrArray *damage, const char *sentence)
{
	if (sentence && !g_ptr_array_find_with_equal_func(damage, sentence, g_str_equal, NULL))
		g_ptr_array_add(damage, g_strdup(sentence));
}

static bool visit_part(const ReadPlan *plan, size_t index, const ReadRequest *request,
		       const FileVisitor *visitor, GPtrArray *damage, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Reader) reader = read_plan_reader(plan, index, &failure);
	const Tables *tables =
		reader ? reader_load(reader, request->range, request->detail, &failure) : NULL;
	if (tables) {
		add_damage(damage, reader_damage(reader));
		return visitor->take(visitor->data, reader, tables, error);
	}
	if (!error_is_damage(failure)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	add_damage(damage, failure->message);
	return true;
}

static bool visit_once(const char *path, const ReadRequest *request, const FileVisitor *visitor,
		       GPtrArray *damage, const ProgressCallback *on_progress, GError **error)
{
	g_autoptr(ReadPlan) plan = read_plan_new(path, request, error);
	visitor->start(visitor->data);
	for (size_t i = 0; plan && i < plan->part_count; i++)
		if (!progress_callback_call(on_progress, i, plan->part_count, error) ||
		    !visit_part(plan, i, request, visitor, damage, error))
			return false;
	return plan;
}

bool files_visit(const char *path, const ReadRequest *request, const FileVisitor *visitor,
		 GPtrArray *damage, const ProgressCallback *on_progress, GError **error)
{
	for (int attempts = 1;; attempts++) {
		g_autoptr(GError) failure = NULL;
		if (visit_once(path, request, visitor, damage, on_progress, &failure))
			return true;
		if (attempts == MOST_ATTEMPTS ||
		    !g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
}
