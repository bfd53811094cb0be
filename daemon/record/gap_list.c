#include "daemon/record/gap_list.h"

void gap_list_add(GapList *list, const Gap *gap)
{
	for (Gap *earlier = list->gaps; earlier < list->gaps + list->count; earlier++) {
		if (gap_continues(earlier, gap)) {
			earlier->range.end = MAX(earlier->range.end, gap->range.end);
			return;
		}
	}
	if (list->count == GAPS_KEPT) {
		g_free((char *)list->gaps[0].subject);
		memmove(list->gaps, list->gaps + 1, --list->count * sizeof(Gap));
	}
	list->gaps[list->count++] = (Gap){ gap->range, gap->reason, g_strdup(gap->subject) };
}

void gap_list_clear(GapList *list)
{
	while (list->count)
		g_free((char *)list->gaps[--list->count].subject);
}

char *gap_describe_cause(const Gap *gap)
{
	const char *subject = gap->subject ?: "";
	if (gap->reason == GAP_CGROUP_GONE)
		return g_strdup_printf("the cgroup %s was gone", subject);
	if (gap->reason == GAP_DIRECTORY_GONE)
		return g_strdup_printf("%s, or its content, was removed", subject);
	return g_strdup("the cause is not known");
}
