/* Summarises a session that has no writer, and brings it within bounds. */
#pragma once

#include "libsample/store/history/compaction.h"

/*
 * Ages go by the times of the samples, and previous/ is left alone. The oldest samples are dropped
 * only if even their summaries do not fit, and then `dropped` is set. It fails, and thins nothing,
 * when the last summary alone would not fit.
 */
bool shrink_session(Session *session, const CompactionOptions *options, bool *dropped,
		    GError **error);
