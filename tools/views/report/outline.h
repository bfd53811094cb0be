/* A tree as lines, each parent above its children. */
#pragma once

#include "tools/cli/fit.h"
#include "tools/cli/json.h"
#include "tools/profile/call_tree.h"
#include "tools/views/report/cutoff.h"

typedef struct {
	uint32_t node;
	uint32_t depth;		/* from 0 */
	uint32_t parent;	/* its line, or NO_INDEX */
	bool is_first, is_last; /* among its siblings that are shown */
} OutlineLine;

/* An array of OutlineLine for the heaviest nodes that the cutoff allows, without the root. */
GArray *outline_lines(const CallTree *tree, Cutoff cutoff, uint64_t whole);

/* "id", "parent" and "depth" of the line at `index`, where line 0 has `first_id`. */
void outline_set_fields(json_object *row, const OutlineLine *line, uint64_t first_id,
			uint32_t index);

/*
 * What is drawn before the name on a line. With `straight`, an only child stands right below its
 * parent, so that deep stacks keep to the left. To be freed.
 */
char *outline_prefix(const GArray *lines, uint32_t index, bool straight);
