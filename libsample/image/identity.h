/* Compares, prints and reads the identities of images, and turns their offsets into addresses. */
#pragma once

#include "libsample/image/image_info.h"

/* False when either is IDENTITY_NONE: unknown builds are never taken for the same. */
bool identity_equal(const Identity *a, const Identity *b);

/* Lower-case hex, to be freed; NULL for IDENTITY_NONE. */
char *identity_to_hex(const Identity *identity);

/* The GNU build-id among ELF notes that are padded to `alignment`, else IDENTITY_NONE. */
Identity identity_from_notes(const void *notes, size_t size, size_t alignment);

/* The ELF address of an offset, by the image's segments. False when none holds it. */
bool image_info_address_of(const ImageInfo *info, uint64_t offset, uint64_t *address);
