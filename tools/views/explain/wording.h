/* Finds the function behind a rise or a deploy, and puts it all in a sentence and a command. */
#pragma once

#include "tools/query/deploys.h"
#include "tools/views/explain/finding.h"
#include "tools/views/explain/rises.h"

/* The finding's importance is 0 if, seen closer, the rise is only idle threads. */
bool finding_of_rise(const Inquiry *inquiry, const Rise *rise, Finding *finding, GError **error);
/* The finding's `symbol` is NULL unless the new build takes clearly more CPU somewhere. */
bool finding_of_deploy(const Inquiry *inquiry, const Deploy *deploy, Finding *finding,
		       GError **error);
