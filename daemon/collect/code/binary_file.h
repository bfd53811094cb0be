/*
 * The loader's side of a Binary: its descriptor, which may be closed and opened again, and the
 * indexes made from it. For one thread at a time.
 */
#pragma once

#include "daemon/collect/code/file_opener.h"
#include "daemon/collect/code/found_names.h"
#include "daemon/unwind/rule.h"
#include "libsample/image/elf_file.h"

typedef struct BinaryFile BinaryFile;

/* These touch no file. */

/* Owns `elf` from now on. With a NULL `stamp` it cannot be opened again, so it is never closed. */
BinaryFile *binary_file_new(ElfFile *elf, const FileStamp *stamp, bool holds_runtime);
const ImageInfo *binary_file_info(const BinaryFile *file);
/* Whether it has a descriptor that binary_file_close() would close. */
bool binary_file_is_held(const BinaryFile *file);
/* Makes `fd` its descriptor, and owns it from now on. */
void binary_file_hold(BinaryFile *file, int fd);
/* Whether it has been written to, even if it still holds the same build. */
bool binary_file_was_written(const BinaryFile *file);
/* The heap that binary_file_drop_indexes() would free, in bytes. */
size_t binary_file_memory(const BinaryFile *file);

/* These may block. */

void binary_file_free(BinaryFile *file);

/*
 * Opens the file if it is closed, and checks that it still holds the same build. Returns why it
 * cannot be used, or UNNAMED_UNKNOWN (0) on success.
 */
UnnamedReason binary_file_open(BinaryFile *file, const char *procfs, const FileUse *use);
void binary_file_close(BinaryFile *file);
/* Frees the indexes. */
void binary_file_drop_indexes(BinaryFile *file);

typedef struct {
	uint64_t number;
	RulePage *rules; /* for g_free() */
} NumberedPage;

/* Pages of rules for a loader to get. */
typedef struct {
	const char *procfs;
	const char *cache; /* NULL for none */
	GArray *numbers;   /* of uint64_t */
	/* Up to this many bytes of the pages that earlier runs needed are added, unasked. */
	size_t spare_room;
} RuleRequest;

/* The file must be open. Appends a NumberedPage for each number, and then the unasked pages. */
void binary_file_get_rules(BinaryFile *file, const FileUse *use, const RuleRequest *request,
			   GArray *pages);
/* Answers the requests in `names` from the open file. If `failure` is set, that is every answer. */
void binary_file_find_names(BinaryFile *file, UnnamedReason failure, FoundNames *names);
