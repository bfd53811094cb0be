/* What can be done to one counter, applied to all the counters of a set. */
#include "libevents/internal/failure.h"
#include "libevents/internal/set_state.h"

#include <limits.h>

enum {
	ALL = INT_MIN
};

static bool apply(TallyCounterSet *set, bool (*operation)(TallyCounter *, TallyError *),
		  TallyError *error)
{
	for (size_t i = 0; i < set->count; i++)
		if (!operation(set->members[i].counter, error))
			return false;
	return true;
}

bool tally_counter_set_enable(TallyCounterSet *set, TallyError *error)
{
	set->enabled = true;
	return apply(set, tally_counter_enable, error);
}

bool tally_counter_set_disable(TallyCounterSet *set, TallyError *error)
{
	set->enabled = false;
	return apply(set, tally_counter_disable, error);
}

bool tally_counter_set_reset(TallyCounterSet *set, TallyError *error)
{
	for (size_t i = 0; i < set->count; i++)
		set->members[i].carried.value = 0;
	return apply(set, tally_counter_reset, error);
}

bool tally_counter_set_refresh(TallyCounterSet *set, int samples, TallyError *error)
{
	for (size_t i = 0; i < set->count; i++)
		if (!tally_counter_refresh(set->members[i].counter, samples, error))
			return false;
	return true;
}

void set_reading_add(TallyReading *sum, const TallyReading *reading)
{
	sum->value += reading->value;
	sum->enabled += reading->enabled;
	sum->running += reading->running;
	sum->lost += reading->lost;
}

static bool read_matching(const TallyCounterSet *set, pid_t thread, int cpu, TallyReading *sum,
			  TallyError *error)
{
	*sum = (TallyReading){ 0 };
	for (size_t i = 0; i < set->count; i++) {
		const SetMember *member = &set->members[i];
		if ((thread != ALL && member->thread != thread) ||
		    (cpu != ALL && member->cpu != cpu))
			continue;
		TallyReading reading;
		if (!tally_counter_read(member->counter, &reading, error))
			return false;
		set_reading_add(sum, &reading);
		set_reading_add(sum, &member->carried);
	}
	return true;
}

bool tally_counter_set_read(const TallyCounterSet *set, TallyReading *sum, TallyError *error)
{
	return read_matching(set, ALL, ALL, sum, error);
}

bool tally_counter_set_read_cpu(const TallyCounterSet *set, int cpu, TallyReading *sum,
				TallyError *error)
{
	return read_matching(set, ALL, cpu, sum, error);
}

bool tally_counter_set_read_thread(const TallyCounterSet *set, pid_t thread, TallyReading *sum,
				   TallyError *error)
{
	return read_matching(set, thread, ALL, sum, error);
}

bool tally_counter_set_attach_bpf(TallyCounterSet *set, int program_fd, TallyError *error)
{
	for (size_t i = 0; i < set->count; i++)
		if (!tally_counter_attach_bpf(set->members[i].counter, program_fd, error))
			return false;
	set->program_fd = program_fd;
	return true;
}

bool tally_counter_set_store(TallyCounterSet *set, int map_fd, TallyError *error)
{
	if (set->count != tally_cpus_count(&set->cpus))
		return fail_invalid(error, "only a set with one counter on each CPU can be stored");
	for (size_t i = 0; i < set->count; i++)
		if (!tally_counter_store(set->members[i].counter, map_fd, set->members[i].cpu,
					 error))
			return false;
	set->map_fd = map_fd;
	return true;
}
