/* Checks a page of rules that this process did not compile, such as one from the cache. */
#pragma once

#include "daemon/unwind/rule.h"

/* Whether a walk by this page reads only its `size` bytes. It must be aligned as by malloc(). */
bool rule_page_is_sound(const RulePage *page, size_t size);
