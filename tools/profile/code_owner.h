/* Whose code a frame is, which decides the function that a wait is named by. */
#pragma once

#include "libsample/store/tables.h"

/* A wait is charged to the frame whose owner comes latest in this list. */
typedef enum {
	OWNER_SCHEDULER,
	OWNER_KERNEL,
	OWNER_SYSTEM,	/* libc and the like */
	OWNER_RUNTIME,	/* an interpreter or virtual machine, and its native modules */
	OWNER_LANGUAGE, /* the standard library of the program's language */
	OWNER_PROGRAM,
} CodeOwner;

/* `function` is as it was recorded, and may be NULL. */
CodeOwner code_owner(const ImageInfo *image, const Function *function);
