#include "tools/query/files/pass.h"

#include "tools/profile/counters.h"
#include "tools/profile/cut_note.h"
#include "tools/profile/intake.h"
#include "tools/query/files/filter.h"
#include "tools/query/files/parallel.h"
#include "tools/query/files/truncation.h"

static bool takes_waits(const Pass *pass, const Header *header)
{
	for (uint32_t i = 0; pass->take & TAKE_WAITS && i < header->counter_count; i++)
		if (counter_is_off_cpu(&header->counters[i]) &&
		    selection_has_counter(pass->selection, header, i))
			return true;
	return false;
}

ReadDetail pass_read_detail(const Pass *pass, Detail wanted, const Header *header)
{
	bool waits = takes_waits(pass, header);
	ReadDetail detail = filter_read_detail(pass->selection, waits ? header : &(Header){ 0 });
	if (wanted.flags & (DETAIL_PID | DETAIL_TID | DETAIL_CPU))
		detail |= READ_IDS;
	if (wanted.bucket_length)
		detail |= READ_TIMES;
	if (waits && intake_needs_wait_stacks(wanted))
		detail |= READ_STACKS | READ_LEAVES;
	if (waits && wanted.flags & (DETAIL_WAITING_THREADS | DETAIL_WAKER))
		detail |= READ_IDS;
	if (wanted.flags & DETAIL_WITHOUT_CODE)
		return detail;
	if (wanted.flags & DETAIL_STACKS)
		detail |= READ_ARCS;
	if (intake_needs_stacks(wanted))
		detail |= READ_STACKS;
	return detail | READ_LEAVES;
}

/* A run that did not count an event would otherwise read as one in which it never happened. */
static bool has_wanted_event(const Pass *pass, Profile *profile, const Header *header)
{
	uint32_t limit = profile->detail.flags & DETAIL_FIRST_EVENT ? 1 : NO_INDEX;
	for (uint32_t i = 0; i < header->counter_count; i++) {
		CounterEvents to =
			profile_counter_events(profile, pass->selection->events, header, i);
		if (MIN(to.own, to.wall) < limit)
			return true;
	}
	return false;
}

static void pass_file_clear(void *data)
{
	PassFile *file = data;
	g_clear_pointer(&file->facts, run_facts_free);
	g_free(file->damage);
}

static GArray *list_files(const Pass *pass, Profile *profile, Runs *runs)
{
	GArray *files = g_array_new(FALSE, FALSE, sizeof(PassFile));
	g_array_set_clear_func(files, pass_file_clear);
	for (size_t i = 0; i < pass->plan->part_count; i++) {
		const Header *header = pass->plan->parts[i].header;
		if (header && !has_wanted_event(pass, profile, header))
			continue;
		PassFile file = { .part = i, .run = header ? runs_number(runs, header) : 0 };
		if (pass->take & TAKE_WORK || (header && takes_waits(pass, header)))
			g_array_append_val(files, file);
	}
	return files;
}

static void add_damage(const GArray *files, Profile *profile)
{
	for (size_t i = 0; i < files->len; i++) {
		const char *damage = g_array_index(files, PassFile, i).damage;
		if (damage &&
		    !g_ptr_array_find_with_equal_func(profile->damage, damage, g_str_equal, NULL))
			g_ptr_array_add(profile->damage, g_strdup(damage));
	}
}

static void add_runs(const Pass *pass, const GArray *files, Profile *profile, Runs *runs)
{
	const PassFile *most_truncated = NULL;
	for (size_t i = 0; i < files->len; i++) {
		const PassFile *file = &g_array_index(files, PassFile, i);
		const Part *part = &pass->plan->parts[file->part];
		if (!part->header)
			continue;
		if (file->facts)
			runs_add_file(runs, part->header, file->facts);
		profile->file_count++;
		profile->file_bytes += part->size;
		if (!most_truncated || file->truncated > most_truncated->truncated)
			most_truncated = file;
	}
	runs_finish(runs);
	if (!most_truncated || !coverage_has_notable_truncation(&profile->coverage))
		return;
	g_autoptr(Reader) reader = read_plan_reader(pass->plan, most_truncated->part, NULL);
	if (reader)
		truncation_explain(profile, reader, pass->selection, pass->debug);
}

bool pass_run(const Pass *pass, Profile *profile, Uncertainty *uncertainty,
	      const ProgressCallback *on_progress, GError **error)
{
	g_autoptr(Runs) runs = runs_new(profile, !selection_has_range(pass->selection));
	g_autoptr(GArray) files = list_files(pass, profile, runs);
	if (!parallel_read(pass, files, profile, uncertainty, on_progress, error))
		return false;
	add_damage(files, profile);
	if (pass->take & TAKE_WORK)
		add_runs(pass, files, profile, runs);
	return true;
}
