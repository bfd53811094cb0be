/* For a page of rules that this process did not compile. */
#pragma once

#include "daemon/unwind/rule.h"

/* Whether a walk by these `size` bytes, which are aligned as malloc() does, reads only them. */
bool rule_page_is_sound(const RulePage *page, size_t size);
