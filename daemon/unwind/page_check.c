#include "daemon/unwind/page_check.h"

#include "daemon/unwind/general_rule.h"

static bool rule_is_sound(const RulePage *page, const Rule *rule)
{
	return rule->cfa_register < MACHINE_MAX_REGISTERS &&
	       (rule->kind != RULE_GENERAL || general_rule_is_sound(page, rule));
}

bool rule_page_is_sound(const RulePage *page, size_t size)
{
	if (size < sizeof *page || page->size != size || page->rules > size ||
	    page->rules % sizeof(Rule))
		return false;
	size_t last_row = 0, last_rule = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(page->buckets); i++)
		last_row = MAX(last_row, page->buckets[i]);
	if (sizeof *page + (last_row + 1) * sizeof(RuleRow) > page->rules)
		return false;
	for (size_t i = 0; i <= last_row; i++)
		last_rule = MAX(last_rule, page->rows[i].rule);
	if ((last_rule + 1) * sizeof(Rule) > size - page->rules)
		return false;
	const Rule *rules = (const Rule *)((const char *)page + page->rules);
	for (size_t i = 0; i <= last_rule; i++)
		if (!rule_is_sound(page, &rules[i]))
			return false;
	return true;
}
