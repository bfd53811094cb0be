#include "tools/profile/profile.h"

uint64_t profile_image_address(const ProfileImage *image, uint64_t offset)
{
	for (size_t i = 0; i < image->info.segment_count; i++) {
		const Segment *segment = &image->info.segments[i];
		if (offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	}
	return offset;
}

bool image_is_kernel(const ImageInfo *image)
{
	ImageKind kind = image->kind;
	return kind == IMAGE_KERNEL || kind == IMAGE_MODULE ||
	       (kind == IMAGE_NAMES && g_str_equal(image->path, "[kernel]"));
}

const char *path_last_part(const char *path)
{
	const char *slash = path ? strrchr(path, '/') : NULL;
	return slash && slash[1] ? slash + 1 : path;
}

const char *wait_reason_name(WaitReason wait)
{
	static const char *const names[] = {
		[WAIT_OTHER] = "other",
		[WAIT_FUTEX] = "futex",
		[WAIT_SLEEP] = "sleep",
		[WAIT_DISK] = "disk",
		[WAIT_SOCKET_OR_PIPE] = "socket or pipe",
		[WAIT_RUN_QUEUE] = "run queue",
		[WAIT_CHILD] = "child",
		[WAIT_THROTTLED] = "throttled",
	};
	return names[wait < G_N_ELEMENTS(names) ? wait : WAIT_OTHER];
}

bool image_is_script(const ImageInfo *image)
{
	return image->kind == IMAGE_RUNTIME && !image->holds_runtime;
}
