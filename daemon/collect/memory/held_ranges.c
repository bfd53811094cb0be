#include "daemon/collect/memory/held_ranges.h"

static int compare_ends(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const HeldRange *a = left, *b = right;
	return (a->end > b->end) - (a->end < b->end);
}

HeldRanges *held_ranges_new(void)
{
	return g_tree_new_full(compare_ends, NULL, g_free, NULL);
}

void held_ranges_add(HeldRanges *ranges, const HeldRange *range)
{
	g_tree_insert(ranges, g_memdup2(range, sizeof *range), NULL);
}

static HeldRange part_of(const HeldRange *range, uint64_t start, uint64_t end)
{
	uint64_t weight =
		(unsigned __int128)range->weight * (end - start) / (range->end - range->start);
	return (HeldRange){ start, end, weight, false, range->owner };
}

void held_ranges_remove(HeldRanges *ranges, uint64_t start, uint64_t end, RangeTaken *taken,
			void *context)
{
	for (GTreeNode *node; (node = g_tree_upper_bound(ranges, &(HeldRange){ .end = start }));) {
		HeldRange range = *(const HeldRange *)g_tree_node_key(node);
		if (range.start >= end)
			return;
		g_tree_remove(ranges, &range);
		HeldRange rest[] = { part_of(&range, range.start, MAX(start, range.start)),
				     part_of(&range, MIN(end, range.end), range.end) };
		RangeChange change = RANGE_GONE;
		for (HeldRange *part = rest; part < rest + 2; part++) {
			if (part->start == part->end)
				continue;
			part->counts = range.counts;
			range.counts = false;
			range.weight -= part->weight;
			held_ranges_add(ranges, part);
			change++; /* one remainder is RANGE_SHRUNK, two are RANGE_SPLIT */
		}
		taken(context, &range, change);
	}
}
