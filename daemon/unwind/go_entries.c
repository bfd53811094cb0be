#include "daemon/unwind/go_entries.h"

/* Go's runtime is contiguous and far longer than a page, so only the two ends are looked up. */
static bool may_hold_runtime(const GoTable *table, const ElfFile *file, uint64_t start,
			     uint64_t end, GString *name)
{
	Extent extent;
	return (go_table_find(table, file, start, &extent, name) &&
		g_str_has_prefix(name->str, "runtime")) ||
	       (go_table_find(table, file, end - 1, &extent, name) &&
		g_str_has_prefix(name->str, "runtime"));
}

void go_entries_visit(const GoTable *table, const ElfFile *file, uint64_t start, uint64_t end,
		      RuleVisitor *visit, void *context)
{
	static const char *const entries[] = { "runtime.goexit", "runtime.mstart", "runtime.mcall",
					       "runtime.rt0_go", NULL };
	g_autoptr(GString) name = g_string_new(NULL);
	if (!may_hold_runtime(table, file, start, end, name))
		return;
	Extent extent;
	for (; start < end && go_table_find(table, file, start, &extent, name);
	     start = extent.end) {
		if (g_strv_contains(entries, name->str))
			visit(context, extent.start, extent.end, &(Rule){ .kind = RULE_END });
		else if (g_str_equal(name->str, "runtime.asyncPreempt"))
			visit(context, extent.start, extent.end,
			      &(Rule){ .kind = RULE_GO, .flags = RULE_PREEMPTS });
	}
}
