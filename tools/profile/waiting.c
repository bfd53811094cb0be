#include "tools/profile/waiting.h"

#include "tools/profile/code_owner.h"
#include "tools/profile/counters.h"

/* The frame that a wait is charged to so far, going outwards. */
typedef struct {
	uint32_t frame;
	CodeOwner owner;
} BestFrame;

static void consider(BestFrame *best, uint32_t frame, const ImageInfo *image,
		     const Function *function)
{
	CodeOwner owner = code_owner(image, function);
	if (owner > best->owner)
		*best = (BestFrame){ frame, owner };
}

uint32_t profile_wait_frame(const Profile *profile, const ProfileNode *nodes, uint32_t leaf)
{
	BestFrame best = { nodes[leaf].frame, OWNER_SCHEDULER };
	for (uint32_t node = leaf; node != NO_INDEX && best.owner < OWNER_PROGRAM;
	     node = nodes[node].parent) {
		uint32_t frame = nodes[node].frame;
		consider(&best, frame, &profile_frame_image(profile, frame)->info,
			 &profile_frame_function(profile, frame)->range);
	}
	return best.frame;
}

uint32_t profile_row_frame(const Profile *profile, const ProfileRow *row)
{
	return row->wait == WAIT_NONE ? profile->nodes[row->stack].frame
				      : profile_wait_frame(profile, profile->nodes, row->stack);
}

static const ImageInfo *stored_image(const Tables *tables, uint32_t node)
{
	return &tables->images[tables->frames[tables->nodes[node].frame].image];
}

/* Whether a node is an interpreter's own native code, running on behalf of a script's frame. */
static bool is_interpreter_frame(const Tables *tables, uint32_t node)
{
	if (!stored_image(tables, node)->holds_runtime)
		return false;
	while (node != ROOT_NODE && !image_is_script(stored_image(tables, node)))
		node = tables->nodes[node].parent;
	return node != ROOT_NODE;
}

uint32_t stored_row_frame(const Tables *tables, const StoredRow *row, bool waits, bool in_runtime)
{
	BestFrame best = { row->frame, OWNER_SCHEDULER };
	if (!waits &&
	    !(in_runtime && tables->images[tables->frames[row->frame].image].holds_runtime))
		return row->frame;
	/* A row of a file's totals has no stack. */
	for (uint32_t node = row->node; node > ROOT_NODE && best.owner < OWNER_PROGRAM;
	     node = tables->nodes[node].parent) {
		if (in_runtime && is_interpreter_frame(tables, node))
			continue;
		if (!waits)
			return tables->nodes[node].frame;
		const StoredFrame *frame = &tables->frames[tables->nodes[node].frame];
		consider(&best, tables->nodes[node].frame, &tables->images[frame->image],
			 frame->function == NO_FUNCTION
				 ? NULL
				 : &tables->functions[frame->function].function);
	}
	return best.frame;
}

uint32_t profile_off_cpu_event(const Profile *profile)
{
	return profile_find_event(profile, OFF_CPU_EVENT);
}
