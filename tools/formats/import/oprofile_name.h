/* What the path of an OProfile sample file says: APP/{dep}/IMAGE[/{cg}/CALLEE]/EVENT.COUNT... */
#pragma once

#include "libsample/store/sample.h"

typedef enum {
	OPROFILE_FILE,	    /* {root}/PATH */
	OPROFILE_KERNEL,    /* {kern}/NAME: a module, or no-vmlinux */
	OPROFILE_ANONYMOUS, /* {anon:NAME}/TGID.START.LAST */
	OPROFILE_PROCESS,   /* a bare name, for a program whose path was not known */
} OprofileImageKind;

typedef struct {
	OprofileImageKind kind;
	char *name; /* NULL for the callee of a file that holds no arcs */
	uint32_t tgid;
	uint64_t start, end;
} OprofileImage;

typedef struct {
	OprofileImage application, image, callee;
	char *event;
	uint64_t period, unit_mask;
	uint32_t tgid, tid, cpu; /* UNKNOWN_ID where the samples were not kept apart */
} OprofileName;

/* `path` is relative to samples/current. NULL when it is not that of a sample file. */
OprofileName *oprofile_name_parse(const char *path);
void oprofile_name_free(OprofileName *name);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OprofileName, oprofile_name_free)
