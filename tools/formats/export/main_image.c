#include "tools/formats/export/main_image.h"

typedef struct {
	uint64_t samples;
	bool executable;
} Candidate;

static bool is_better(Candidate a, Candidate b)
{
	return a.executable != b.executable ? a.executable : a.samples > b.samples;
}

uint32_t profile_main_image(const Profile *profile)
{
	g_autofree Candidate *candidates = g_new0(Candidate, profile->image_count);
	Candidate best = { 0 };
	uint32_t best_image = NO_INDEX;
	for (uint32_t i = 0; i < profile->row_count; i++) {
		const ProfileRow *row = &profile->rows[i];
		uint32_t image =
			profile_frame_function(profile, profile->nodes[row->stack].frame)->image;
		const ImageInfo *info = &profile->images[image].info;
		if (row->event != 0 || info->kind != IMAGE_USER)
			continue;
		const ProfileProcess *process =
			&profile->processes[profile->threads[row->thread].process];
		candidates[image].samples += row->weight.samples;
		candidates[image].executable |= info->path == process->executable;
		if (is_better(candidates[image], best)) {
			best = candidates[image];
			best_image = image;
		}
	}
	return best_image;
}
