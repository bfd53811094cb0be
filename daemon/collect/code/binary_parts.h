/* What a Binary is made of. Only for binary.c and binary_job.c. */
#pragma once

#include "daemon/collect/code/binary.h"

/* What the next loader is to do, besides compiling the wanted pages. */
typedef struct {
	bool name, check, close, drop_indexes;
	size_t most_growth; /* bytes; indexes that grow by more are freed. 0 for no limit */
} BinaryWork;

struct Binary {
	BinaryFacts facts;
	Binaries *binaries;
	BinaryFile *file;
	BudgetItem indexes;
	RulePages pages;
	bool has_had_rules; /* its first pages come with those that earlier runs needed */

	Image *image; /* NULL until it is needed. Evicting the names starts another */
	FoundNames *names;
	BudgetItem names_item;
	GList asking_link;

	/* The latest mapping of the file, and the one that the descriptor was opened through. */
	FileUse use, holder;
	GList held_link;
	uint64_t used_at, checked_at;
	uint64_t failed_at; /* 0 unless the last opening failed */
	uint64_t names_failed_at;
	bool was_written;

	BinaryWork work;
	uint64_t busy_since; /* 0 unless a loader has `file` */
};

/* Brings the list of held files and the budget up to date with `file`, opened for `use`. */
void binary_note_file(Binary *binary, const FileUse *use);
/* Hands `file` and the work so far to a loader, unless one has it already or there is no work. */
void binary_start_job(Binary *binary);
