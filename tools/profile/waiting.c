#include "tools/profile/waiting.h"

static bool is_runtime(const ProfileImage *image)
{
	static const char *const prefixes[] = { "libc.so",  "libc-2.",	"libpthread",
						"ld-linux", "ld-musl-", "libstdc++.so",
						"libc++.so" };
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(image->name, prefixes[i]))
			return true;
	return image->info.kind == IMAGE_VDSO;
}

WaitClaim profile_frame_claim(const Profile *profile, uint32_t frame)
{
	const ProfileImage *image = profile_frame_image(profile, frame);
	if (!profile_image_is_kernel(image))
		return is_runtime(image) ? CLAIM_RUNTIME : CLAIM_PROGRAM;
	const char *name = profile_frame_function(profile, frame)->range.name;
	return !name || strstr(name, "schedule") || strstr(name, "_switch") ? CLAIM_SCHEDULER
									    : CLAIM_KERNEL;
}

uint32_t profile_row_frame(const Profile *profile, const ProfileRow *row)
{
	uint32_t frame = profile->nodes[row->stack].frame;
	WaitClaim best = row->wait == WAIT_NONE ? CLAIM_PROGRAM : CLAIM_SCHEDULER;
	for (uint32_t node = row->stack; node != NO_INDEX && best < CLAIM_PROGRAM;
	     node = profile->nodes[node].parent) {
		WaitClaim claim = profile_frame_claim(profile, profile->nodes[node].frame);
		if (claim > best) {
			best = claim;
			frame = profile->nodes[node].frame;
		}
	}
	return frame;
}

uint32_t profile_off_cpu_event(const Profile *profile)
{
	for (uint32_t event = 0; event < profile->event_count; event++)
		if (g_str_equal(profile->events[event].name, OFF_CPU_EVENT))
			return event;
	return NO_INDEX;
}
