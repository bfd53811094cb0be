/* A name that the kernel has given to mapped files, and what was last found under it. */
#pragma once

#include "daemon/collect/code/binary.h"
#include "daemon/collect/code/file_search.h"

/* Start it as all zero. */
typedef struct {
	GHashTable *by_name;
	GQueue unused; /* that nothing maps now */
} KnownFiles;

typedef struct {
	FileName name;
	Identity recorded_identity; /* what a replay knows of a file that it does not have */
	KnownFiles *files;
	unsigned references;
	GList unused_link;

	Binary *binary; /* NULL until one is found */
	NameTrust trust;
	uint64_t found_at, first_found_at;
	uint64_t written_at; /* a mapping from before this is of other content */
	bool has_twins;	     /* files on different devices have been seen under this name */
	UnnamedReason lasting_failure;
	uint64_t searching_since; /* 0 unless a loader is at it */
	GSList *nameless;
} KnownFile;

/* Once every file has been released. */
void known_files_clear(KnownFiles *files);

/* Gives a reference. It copies the name. */
KnownFile *known_files_find(KnownFiles *files, const FileName *name);
KnownFile *known_file_ref(KnownFile *known);
void known_file_unref(KnownFile *known);

/* A search that began at `time` has found this binary, whose reference it owns from now on. */
void known_file_set_binary(KnownFile *known, Binary *binary, const NameTrust *trust, uint64_t time);

/* Lends an image with its path, for frames that have no names for that reason. */
Image *known_file_nameless(KnownFile *known, UnnamedReason reason);
