/*
 * What this machine knows of recorded images beyond what the session holds: their binaries and
 * debug info. Nothing is opened until it is asked for, and only a file of the recorded build is
 * used. It neither prints nor exits. Any thread may use it, but only one at a time.
 */
#pragma once

#include "tools/debuginfo/search.h"
#include "tools/debuginfo/source_frame.h"

typedef struct DebugInfo DebugInfo;
typedef struct DebugImage DebugImage;

/* Copies `options`, which may be NULL. Fails when a path in them does not exist. */
DebugInfo *debug_info_new(const DebugOptions *options, GError **error);
void debug_info_free(DebugInfo *debug);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DebugInfo, debug_info_free)

/* If `path` is an archive, what it holds is asked first. Call it before debug_info_image(). */
void debug_info_use_archive(DebugInfo *debug, const char *path);

/* Never NULL, and the same for the same build. It and all strings below live as long as `debug`. */
DebugImage *debug_info_image(DebugInfo *debug, const ImageInfo *info);

/* What the user should hear of so far, such as a file refused as another build. NULL-terminated. */
const char *const *debug_info_notes(DebugInfo *debug);

/* Whether there are names beyond those in the binary, which the collector has read already. */
bool debug_image_has_more_names(DebugImage *image);

/*
 * The function that holds `offset`, still mangled. Ask only where the session has no name: it looks
 * for the binary and a debug file, and reads their symbols but no DWARF. False when there is no
 * name.
 */
bool debug_image_function(DebugImage *image, uint64_t offset, Function *function);

/* Whether debug_image_locate() may give anything. It reads no DWARF. */
bool debug_image_has_lines(DebugImage *image);

/*
 * The inline chain at `offset` (for a return address, pass one less), innermost first. The last is
 * the function that holds the code, at the line of its outermost inlined call; all others are
 * inlined. Gives their number, 0 without debug info. The array is valid until the next call on this
 * image. Equal strings from one DebugInfo are the same pointer.
 */
size_t debug_image_locate(DebugImage *image, uint64_t offset, const SourceFrame **frames);

/* The ELF with the image's code, or NULL and an error that says where it was looked for. */
ElfFile *debug_image_binary(DebugImage *image, GError **error);

/* The ELF with its DWARF, which may be the binary; NULL when none is found. */
ElfFile *debug_image_debug_file(DebugImage *image);

/* The ELF that holds DWARF which the debug file shares with others (dwz), or NULL. */
ElfFile *debug_image_shared_debug_file(DebugImage *image);

/*
 * The .dwp file that holds the image's split DWARF, or NULL. `key` receives the identity under
 * which an archive keeps it, as a debug file.
 */
ElfFile *debug_image_dwp(DebugImage *image, Identity *key);

/*
 * The ELF address of an offset, and the bytes of the code there. These hold for the kernel too,
 * whose offsets are not file offsets; for it, both need a vmlinux.
 */
bool debug_image_address(DebugImage *image, uint64_t offset, uint64_t *address);
GBytes *debug_image_code(DebugImage *image, uint64_t offset, uint64_t size, GError **error);
