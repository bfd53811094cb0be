/* The compiled pages of one binary's unwind rules, each an item of the budget. */
#pragma once

#include "daemon/collect/budget.h"
#include "daemon/unwind/rule.h"

/* Start it as { budget }. */
typedef struct {
	Budget *budget;
	GHashTable *by_number;
	GArray *wanted;	 /* the uint64_t numbers that no loader has taken yet; NULL for none */
	GArray *offered; /* the numbers of the pages that came unasked; NULL for none */
} RulePages;

void rule_pages_clear(RulePages *pages);

/* NULL when it is not there. Valid until the next trimming of the budget. */
const RulePage *rule_pages_find(RulePages *pages, uint64_t number);
/* Adds the number to `wanted`, unless the page is present or has been requested already. */
void rule_pages_want(RulePages *pages, uint64_t number);
/* For a wanted number. Owns `rules` from now on; NULL means that they could not be had. */
void rule_pages_put(RulePages *pages, uint64_t number, RulePage *rules);
/* Owns `rules` from now on, which nothing has asked for. If they are new, adds to `offered`. */
void rule_pages_offer(RulePages *pages, uint64_t number, RulePage *rules);

typedef void RulePageVisitor(void *context, uint64_t number, const RulePage *page);
/* Visits the pages of `offered` that are still there, and empties it. */
void rule_pages_take_offered(RulePages *pages, RulePageVisitor *visit, void *context);
