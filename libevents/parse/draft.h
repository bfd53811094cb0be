/* An event while it is being parsed. The finished value is the same struct, no longer changed. */
#pragma once

#include "libevents/event.h"
#include "libevents/internal/failure.h"
#include "libevents/internal/text.h"

enum {
	EVENT_TEXT_MAX = 1000,			   /* bytes that one event may be written in */
	EVENT_TEXT_SIZE = 2 * EVENT_TEXT_MAX + 64, /* holds any spelling of such an event */
	EVENT_WORD_SIZE = 256			   /* holds any file name */
};

struct TallyEvent {
	TallyEventInfo info;
	struct perf_event_attr attr;
	TallyCpus cpus;
	char base[EVENT_TEXT_SIZE];  /* what is counted, without a rate or modifiers */
	char shown[EVENT_TEXT_SIZE]; /* stands for the base in the label, unless it is empty */
	char name[EVENT_TEXT_SIZE], label[EVENT_TEXT_SIZE];
	char probed_file[EVENT_TEXT_SIZE];
	char pmu[EVENT_WORD_SIZE], unit[EVENT_WORD_SIZE];
};

/* The result of trying one syntax for events on a text. */
typedef enum {
	MATCH_FAILED, /* the text is of its kind, but wrong: the error says why */
	MATCH_FOUND,
	MATCH_NONE /* the text is of another kind */
} Match;

static inline Match match_if(bool found)
{
	return found ? MATCH_FOUND : MATCH_FAILED;
}

typedef struct {
	TallyEvent *event;
	TallyParseOptions options;
	TallyError *error;
} Draft;

/* Sets what the kernel is asked for, and the name of the PMU that the type stands for. */
void draft_set_code(Draft *draft, uint32_t type, uint64_t config);

/* Takes the term "period=N" or "freq=N". */
Match draft_set_rate(Draft *draft, const char *term);

/* Fills in the info and the label, and the name unless the parser has spelled one. */
void draft_finish(Draft *draft);
