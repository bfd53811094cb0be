#include "daemon/alloc/sampling.h"

#include "daemon/alloc/protocol.h"

#include <time.h>

enum {
	SITE_BITS = 12,
	ROUND_BITS = 31, /* a round is about 2 s */
	KEPT_IN_ROUND = 1024,
};

/*
 * A call site that allocates. Threads race for an entry, and sites with one hash share it. That
 * costs precision, but adds no bias.
 */
typedef struct {
	uint32_t round, picks;
	const void *held; /* its last sample, until that is freed */
} Site;

__thread Sampling sampling;
static Site sites[1 << SITE_BITS];
static uint16_t sites_by_block[1 << SITE_BITS];
static uint64_t secret;

/* The finalizer of SplitMix64. */
static uint64_t mix(uint64_t bits)
{
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static uint64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Gives the bytes up to the next window's pick. The time makes forked children differ. */
static uint64_t pick_in_next_window(uint64_t time)
{
	sampling.random = mix(sampling.random + time + (uintptr_t)&sampling) | 1;
	uint64_t offset = (sampling.random >> 1) % SAMPLING_WINDOW;
	uint64_t distance = sampling.after_pick + offset;
	sampling.after_pick = SAMPLING_WINDOW - offset;
	return distance;
}

static uint64_t weigh_small(size_t size, uint64_t time)
{
	uint64_t distance = sampling.random ? sampling.before_pick + sampling.beyond
					    : pick_in_next_window(time);
	uint64_t weight = 0;
	for (; distance < size; weight += SAMPLING_WINDOW)
		distance += pick_in_next_window(time);
	distance -= size;
	uint64_t near = distance < SAMPLING_WINDOW ? distance : SAMPLING_WINDOW - 1;
	sampling.before_pick = near;
	sampling.beyond = distance - near;
	return weight;
}

/*
 * Gigabytes of temporary buffers would cost more than they tell. Each time the picks of a site
 * double in a round, half as many are kept, at twice the weight. A sample that is still held at the
 * site's next pick starts the count again, so that what lasts is measured closely.
 */
static uint64_t thin(Site *site, uint64_t weight, uint64_t time)
{
	uint32_t round = (uint32_t)(time >> ROUND_BITS);
	uint32_t picks = site->round == round && !site->held ? site->picks : 0;
	*site = (Site){ round, picks + 1, NULL };
	if (picks < KEPT_IN_ROUND)
		return weight;
	secret = secret ?: mix(time);
	uint64_t doublings = 32 - __builtin_clz(picks / KEPT_IN_ROUND);
	uint64_t group = UINT64_C(1) << doublings;
	uint64_t kept = mix(mix(secret + (uintptr_t)site + round) + picks - picks % group) % group;
	return picks % group == kept ? weight | doublings << MARK_BYTES_BITS : 0;
}

static uint16_t *site_of_block(const void *block)
{
	return &sites_by_block[mix((uintptr_t)block) >> (64 - SITE_BITS)];
}

uint64_t sampling_weigh(const void *block, size_t size, const void *caller)
{
	sampling.stops++;
	uint64_t time = now();
	uint64_t weight = size < SAMPLING_WINDOW ? weigh_small(size, time) : size;
	/* The depth of the stack tells apart most of those who call through one wrapper. */
	uint64_t key = mix(mix((uintptr_t)caller + (uint64_t)__builtin_clzl(size)) +
			   (uintptr_t)__builtin_frame_address(0));
	uint16_t index = key >> (64 - SITE_BITS);
	if (!weight || !(weight = thin(&sites[index], weight, time)))
		return 0;
	sites[index].held = block;
	*site_of_block(block) = index;
	return weight;
}

void sampling_note_free(const void *block)
{
	Site *site = &sites[*site_of_block(block)];
	if (site->held == block)
		site->held = NULL;
}
