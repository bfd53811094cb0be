/* A RulePage in the making: rules are painted over ranges of it, the later over the earlier. */
#pragma once

#include "daemon/unwind/rule.h"

#include <glib.h>

typedef struct PageBuilder PageBuilder;

PageBuilder *page_builder_new(const Rule *background);

/* Takes offsets in the page, with start < end <= RULE_PAGE_SIZE. It is quickest in rising order. */
void page_builder_paint(PageBuilder *builder, uint32_t start, uint32_t end, const Rule *rule);
/* Adds a flag to the rule of one byte. */
void page_builder_flag(PageBuilder *builder, uint32_t offset, uint8_t flag);
/*
 * Stores the bytes from general_rule_encode(), and gives a rule that refers to them. That is
 * RULE_UNKNOWN if the page has no more room.
 */
Rule page_builder_add_general(PageBuilder *builder, const GByteArray *encoded);

/* Frees the builder, and gives its page for g_free(). */
RulePage *page_builder_finish(PageBuilder *builder);
