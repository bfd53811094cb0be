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
	/* When the file was last written; older mappings are of other content. */
	uint64_t written_at;
	bool has_twins; /* files on different devices have been seen under this name */
	UnnamedReason lasting_failure; /* set when another search would fail too */
	uint64_t searching_since;      /* 0 unless a loader is searching for it */
	GSList *nameless;	       /* the images that known_file_nameless() has made */
} KnownFile;

/* Call it once every file has been released. */
void known_files_clear(KnownFiles *files);

/* Gives a reference. It copies the name. */
KnownFile *known_files_find(KnownFiles *files, const FileName *name);
KnownFile *known_file_ref(KnownFile *known);
void known_file_unref(KnownFile *known);

/* Records that a search begun at `time` found `binary`. Owns the caller's reference to it. */
void known_file_set_binary(KnownFile *known, Binary *binary, const NameTrust *trust, uint64_t time);

/* A borrowed image with the file's path, for frames that go unnamed for `reason`. */
Image *known_file_nameless(KnownFile *known, UnnamedReason reason);
