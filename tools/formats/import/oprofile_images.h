/* The images that an OProfile session names, with their functions where the same build is here. */
#pragma once

#include "tools/formats/import/import.h"
#include "tools/formats/import/oprofile_name.h"

typedef struct OprofileImages OprofileImages;

/* An image, and how OProfile's keys become its offsets. */
typedef struct {
	Image *image;
	bool hidden;	     /* keys are kernel addresses, which are never stored */
	GHashTable *sampled; /* the set of keys at which samples fell */
} KeyedImage;

OprofileImages *oprofile_images_new(Import *import);
void oprofile_images_free(OprofileImages *images);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OprofileImages, oprofile_images_free)

/* `kernel` and `mtime` matter only the first time that an image is asked for. */
KeyedImage *oprofile_images_get(OprofileImages *images, const OprofileImage *name, bool kernel,
				int64_t mtime);

/* Adds notes to the import on the images that got no names. */
void oprofile_images_add_notes(OprofileImages *images);

static inline Frame keyed_image_frame(const KeyedImage *keyed, uint64_t key, bool is_return)
{
	return (Frame){ keyed->image, keyed->hidden ? 0 : key, is_return };
}
