/* Which counters a set has: opening them, and adding more as threads and CPUs arrive. */
#include "libevents/internal/attr.h"
#include "libevents/internal/failure.h"
#include "libevents/internal/set_state.h"
#include "libevents/internal/sized.h"

/* Sets of one group mostly keep their members in the same order, so the search starts at `hint`. */
static SetMember *find_member(const TallyCounterSet *set, pid_t thread, int cpu, size_t hint)
{
	for (size_t i = 0; i < set->count; i++) {
		SetMember *member = &set->members[(hint + i) % set->count];
		if (member->thread == thread && member->cpu == cpu)
			return member;
	}
	return NULL;
}

/* Gives a new member the ring, the BPF program, the map entry and the state of the others. */
static bool bring_up(TallyCounterSet *set, const SetMember *member, TallyError *error)
{
	TallyCounter *counter = member->counter;
	if (set->ring_owner && !set_rings_connect(set->ring_owner, member, error))
		return false;
	if (set->program_fd >= 0 && !tally_counter_attach_bpf(counter, set->program_fd, error))
		return false;
	if (set->map_fd >= 0 && !tally_counter_store(counter, set->map_fd, member->cpu, error))
		return false;
	return !set->enabled || !tally_counter_attr(counter)->disabled ||
	       tally_counter_enable(counter, error);
}

/* Succeeds, and leaves `member->counter` NULL, when the thread has exited or the CPU has gone. */
static bool open_member(TallyCounterSet *set, SetMember *member, TallyError *error)
{
	TallyCounterOptions options = { .size = sizeof options,
					.thread = member->thread,
					.cgroup = set->cgroup,
					.on_cpu = member->cpu >= 0,
					.cpu = member->cpu,
					.event = set->event };
	if (set->leader) {
		SetMember *leader =
			find_member(set->leader, member->thread, member->cpu, set->count);
		if (!leader)
			return true;
		options.leader = leader->counter;
	}
	/* Nothing may be sampled before the ring and the program are in place. */
	set->attr->disabled = !set->enabled || set->ring_owner || set->program_fd >= 0;
	TallyError cause;
	member->counter = tally_counter_open(set->attr, &options, &cause);
	if (!member->counter)
		return cause.kind == TALLY_ERROR_CPU_OFFLINE ||
		       (cause.kind == TALLY_ERROR_NO_TARGET && member->thread) ||
		       fail_with(error, &cause);
	if (bring_up(set, member, error))
		return true;
	tally_counter_close(member->counter);
	return false;
}

static bool add_member(TallyCounterSet *set, pid_t thread, int cpu, TallyError *error)
{
	if (set->count == set->capacity) {
		size_t capacity = 2 * set->capacity + 8;
		SetMember *members = reallocarray(set->members, capacity, sizeof *members);
		if (!members)
			return fail_memory(error);
		set->members = members;
		set->capacity = capacity;
	}
	SetMember member = { .thread = thread, .cpu = cpu };
	if (!open_member(set, &member, error))
		return false;
	if (member.counter) {
		set->members[set->count++] = member;
		tally_cpus_add(&set->cpus, cpu);
	}
	return true;
}

static bool replace_member(TallyCounterSet *set, SetMember *old, TallyError *error)
{
	SetMember member = { .cpu = old->cpu, .carried = old->carried };
	if (!open_member(set, &member, error))
		return false;
	if (!member.counter)
		return true;
	TallyReading last;
	if (tally_counter_read(old->counter, &last, NULL))
		set_reading_add(&member.carried, &last);
	tally_counter_close(old->counter);
	*old = member;
	return true;
}

static void drop_members_from(TallyCounterSet *set, size_t first)
{
	while (set->count > first)
		tally_counter_close(set->members[--set->count].counter);
}

static bool add_on_cpus(TallyCounterSet *set, pid_t thread, const TallyCpus *cpus,
			TallyError *error)
{
	if (set->any_cpu)
		return add_member(set, thread, -1, error);
	for (int cpu = -1; (cpu = tally_cpus_next(cpus, cpu)) >= 0;)
		if (!add_member(set, thread, cpu, error))
			return false;
	return true;
}

static void keep_only(TallyCpus *cpus, const TallyCpus *these)
{
	for (size_t i = 0; these && i < TALLY_MAX_CPUS / 64; i++)
		cpus->bits[i] &= these->bits[i];
}

static bool open_members(TallyCounterSet *set, const TallyCounterSetOptions *options,
			 TallyError *error)
{
	memset(&set->wanted, 0xff, sizeof set->wanted);
	keep_only(&set->wanted, options->cpus);
	keep_only(&set->wanted, set->event ? tally_event_info(set->event)->cpus : NULL);
	TallyCpus cpus = { 0 };
	if (!set->any_cpu && !tally_cpus_online(&cpus, error))
		return false;
	keep_only(&cpus, &set->wanted);

	for (size_t i = 0; i < (set->by_thread ? options->thread_count : 1); i++)
		if (!add_on_cpus(set, set->by_thread ? options->threads[i] : 0, &cpus, error))
			return false;
	if (set->count)
		return true;
	if (set->by_thread && (set->any_cpu || tally_cpus_count(&cpus)))
		return fail_as(error, TALLY_ERROR_NO_TARGET, 0, "there is no running thread %d",
			       options->threads[0]);
	return fail_as(error, TALLY_ERROR_CPU_OFFLINE, 0,
		       "none of the chosen CPUs is online and can count %s",
		       set->event ? tally_event_info(set->event)->label : "the event");
}

TallyCounterSet *tally_counter_set_open(const struct perf_event_attr *attr,
					const TallyCounterSetOptions *given, TallyError *error)
{
	TallyCounterSetOptions options;
	if (!sized_read(&options, sizeof options, given, error))
		return NULL;
	TallyCounterSet *set = malloc(sizeof *set);
	if (!set) {
		fail_memory(error);
		return NULL;
	}
	*set = (TallyCounterSet){ .attr = attr_copy(attr),
				  .event = options.event,
				  .cgroup = options.cgroup ? strdup(options.cgroup) : NULL,
				  .leader = options.leader,
				  .by_thread = options.thread_count > 0,
				  .any_cpu = options.any_cpu,
				  .enabled = !attr->disabled,
				  .program_fd = -1,
				  .map_fd = -1 };
	if (!set->attr || (options.cgroup && !set->cgroup))
		fail_memory(error);
	else if (open_members(set, &options, error))
		return set;
	tally_counter_set_close(set);
	return NULL;
}

void tally_counter_set_close(TallyCounterSet *set)
{
	if (!set)
		return;
	drop_members_from(set, 0);
	set_rings_close(set);
	free(set->members);
	free(set->cgroup);
	free(set->attr);
	free(set);
}

bool tally_counter_set_add_thread(TallyCounterSet *set, pid_t thread, TallyError *error)
{
	if (!set->by_thread || thread <= 0)
		return fail_invalid(error, "only a set of threads can gain thread %d", thread);
	for (size_t i = 0; i < set->count; i++)
		if (set->members[i].thread == thread)
			return true;
	size_t before = set->count;
	if (add_on_cpus(set, thread, &set->cpus, error))
		return true;
	drop_members_from(set, before);
	return false;
}

/* Counters on threads outlive their CPU's absence, so only a CPU that is new needs any. */
static bool extend_threads_to(TallyCounterSet *set, int cpu, TallyError *error)
{
	if (tally_cpus_has(&set->cpus, cpu))
		return true;
	size_t before = set->count;
	for (size_t i = 0; i < before; i++)
		if (set->members[i].cpu == set->members[0].cpu &&
		    !add_member(set, set->members[i].thread, cpu, error))
			return false;
	return true;
}

static bool follow_cpu(TallyCounterSet *set, int cpu, TallyError *error)
{
	if (set->by_thread)
		return extend_threads_to(set, cpu, error);
	SetMember *dead = find_member(set, 0, cpu, 0);
	return dead ? replace_member(set, dead, error) : add_member(set, 0, cpu, error);
}

bool tally_counter_set_follow(TallyCounterSet *set, const TallyCpus *arrived, TallyError *error)
{
	for (int cpu = -1; !set->any_cpu && (cpu = tally_cpus_next(arrived, cpu)) >= 0;)
		if (tally_cpus_has(&set->wanted, cpu) && !follow_cpu(set, cpu, error))
			return false;
	return true;
}

const TallyCpus *tally_counter_set_cpus(const TallyCounterSet *set)
{
	return &set->cpus;
}

const TallyCounter *tally_counter_set_get(const TallyCounterSet *set, size_t index)
{
	return index < set->count ? set->members[index].counter : NULL;
}
