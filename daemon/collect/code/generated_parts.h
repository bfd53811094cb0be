/* What a GeneratedCode is made of. Only for generated_code.c and generated_job.c. */
#pragma once

#include "daemon/collect/code/generated_code.h"

/* What the next loader is to do. */
typedef struct {
	bool attach, find_map, read_dump, name, drop_indexes, close;
	MapRecord *dump; /* to be opened; it owns its path */
} GeneratedWork;

struct GeneratedCode {
	GeneratedCodes *codes;
	CodeOrigin *origin;    /* NULL once its files are closed */
	GeneratedFiles *files; /* NULL along with `origin` */
	BudgetItem indexes;
	bool is_attached, has_dump, has_map;
	bool has_sought_map;

	Image *images[MEMORY_KINDS]; /* NULL until needed. Evicting the names starts others */
	FoundNames *names[MEMORY_KINDS];
	bool has_new_frames;
	uint64_t sampled_at, ended_at;
	BudgetItem names_item;
	GList sampled_link;

	GeneratedWork work;
	uint64_t busy_since; /* 0 unless a loader has `files` */
};

static inline void free_dump_record(MapRecord *dump)
{
	g_free((char *)dump->file.path);
	g_free(dump);
}

void generated_code_drop_images(GeneratedCode *code);
/*
 * Starts a loader on the names that the images still lack, and drops the images. The writer keeps
 * its own references for as long as it needs them. Call it only while no loader has `files`.
 */
void generated_code_retire_images(GeneratedCode *code);
/* Hands `files` and the work so far to a loader, unless one has them already or there is none. */
void generated_code_start_job(GeneratedCode *code);
