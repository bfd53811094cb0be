/* The pieces of code that a JIT has announced, in order. Later ones may lie over earlier ones. */
#pragma once

#include "libsample/image/range_index.h"

enum {
	CODE_HISTORY_MAX_COUNT = 1 << 19,
	CODE_HISTORY_MAX_LAYERS = 256,
};

typedef struct {
	uint64_t time;
	uint64_t record;      /* where its name is in the file */
	uint64_t last_sample; /* the time of the latest sample that was attributed to this code */
} CodePiece;

/* All zero is an empty history. */
typedef struct {
	RangeIndex index; /* the value is a piece's number */
	CodePiece *pieces;
	size_t sorted_count;
	uint64_t largest; /* the size of the largest piece, which bounds a search */
	/*
	 * Some pieces were dropped. Nothing is found then, since a dropped piece may have replaced
	 * any other.
	 */
	bool overflowed;
} CodeHistory;

/* All the code that has been at one address, oldest first. */
typedef struct {
	uint64_t start, end; /* the addresses that have had exactly these layers */
	size_t count;
	CodePiece *pieces[CODE_HISTORY_MAX_LAYERS];
} CodeLayers;

void code_history_add(CodeHistory *history, uint64_t start, uint64_t size, uint64_t time,
		      uint64_t record);
void code_history_clear(CodeHistory *history);
/* The heap that it takes, in bytes. */
size_t code_history_memory(const CodeHistory *history);

/* False when there are no layers, or too many. They are valid until the next addition. */
bool code_history_find(CodeHistory *history, uint64_t address, CodeLayers *layers);
