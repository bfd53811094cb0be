#include "tools/query/files/load.h"

#include "libsample/units/times.h"
#include "tools/profile/counters.h"
#include "tools/query/files/pass.h"
#include "tools/query/files/survey.h"

enum {
	/* How many samples two cores read in about a second, by what is done with them. */
	QUICK_WITH_STACKS = 80000,
	QUICK_WITH_CODE = 800000,
	QUICK_WITHOUT_CODE = 8000000,
	WORTH_SUMMARIES = 2 * QUICK_WITHOUT_CODE,

	/* Where a filter leaves a wider margin than this, a larger subsample is read. */
	WIDE_MARGIN = 2,
	MORE_DRAWS = 8,
	/* More stacks than this for each draw would cost memory and add little. */
	STACKS_PER_DRAW = 2,
	MOST_ATTEMPTS = 12,
};

/* The query, and what earlier attempts to answer it have found out. */
typedef struct {
	const char *path;
	const Query *query;
	SharedDebug *debug;
	const ProgressCallback *on_progress;
	uint64_t draws;	     /* the size of the subsample, for an estimate */
	bool overflowed;     /* the stacks did not fit in memory */
	bool from_summaries; /* the last attempt chose to read the subsamples of summaries */
} Attempts;

static bool should_estimate(const Attempts *attempts, Detail detail, ReadDetail read,
			    uint64_t samples)
{
	uint64_t quick = detail.flags & DETAIL_STACKS ? QUICK_WITH_STACKS
			 : read & READ_LEAVES	      ? QUICK_WITH_CODE
						      : QUICK_WITHOUT_CODE;
	return query_may_estimate(attempts->query) &&
	       (attempts->query->accuracy == ACCURACY_ESTIMATE || attempts->overflowed ||
		samples > quick);
}

static bool has_summaries(const ReadPlan *plan)
{
	for (size_t i = 0; i < plan->part_count; i++)
		if (plan->parts[i].header && plan->parts[i].header->summary.level)
			return true;
	return false;
}

/* The name of the first selected counter that the pass takes, or NULL. */
static const char *first_counter(const Pass *pass, CounterKinds take)
{
	for (size_t i = 0; i < pass->plan->part_count; i++) {
		const Header *header = pass->plan->parts[i].header;
		for (uint32_t counter = 0; header && counter < header->counter_count; counter++)
			if (take & (counter_is_off_cpu(&header->counters[counter]) ? TAKE_WAITS
										   : TAKE_WORK) &&
			    selection_has_counter(pass->selection, header, counter))
				return header->counters[counter].name;
	}
	return NULL;
}

static ReadRequest request_of(const Attempts *attempts, const Pass *pass, Detail detail)
{
	ReadRequest request = { .range = { pass->selection->since, pass->selection->until },
				.step = detail.bucket_length,
				.by_function = !(detail.flags & DETAIL_ADDRESSES),
				.counter = first_counter(pass, pass->take) };
	for (size_t i = 0; i < pass->plan->part_count; i++)
		if (pass->plan->parts[i].header)
			request.detail |=
				pass_read_detail(pass, detail, pass->plan->parts[i].header);
	request.draws = should_estimate(attempts, detail, request.detail, pass->plan->samples)
				? attempts->draws
				: 0;
	return request;
}

static bool fail_for_exact(const ReadPlan *plan, GError **error)
{
	g_autofree char *until = plan->thinned.end ? time_format(plan->thinned.end) : NULL;
	if (until)
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED,
			    "no exact answer is left: the samples before %s were thinned\n"
			    "Leave out --exact, or add --since '%s'.",
			    until, until);
	else
		g_set_error(error, QUERY_ERROR, QUERY_ERROR_UNSUPPORTED,
			    "no exact answer is left: only a subsample of that range is held\n"
			    "Leave out --exact.");
	return false;
}

/* `pass` comes with the plan of the survey, which serves as it is if that has no summaries. */
static bool run_pass(Attempts *attempts, Pass pass, Profile *profile, Uncertainty *uncertainty,
		     GError **error)
{
	ReadRequest request = request_of(attempts, &pass, profile->detail);
	bool summarised = has_summaries(pass.plan);
	g_autoptr(ReadPlan) plan = NULL;
	if (summarised && !(pass.plan = plan = read_plan_new(attempts->path, &request, error)))
		return false;
	if (attempts->query->accuracy == ACCURACY_EXACT && !pass.plan->exact)
		return fail_for_exact(pass.plan, error);
	attempts->from_summaries |= summarised && request.draws && !pass.plan->exact;

	/* How much a filter leaves, or how many stacks differ, shows only when they are read. */
	bool thins = attempts->overflowed || attempts->query->accuracy == ACCURACY_ESTIMATE ||
		     summarised;
	thins &= attempts->overflowed || !selection_has_filter(pass.selection);
	if (thins && request.draws &&
	    (profile->detail.flags & DETAIL_STACKS || attempts->overflowed))
		pass.samples_per_draw =
			(double)pass.plan->samples / (double)(STACKS_PER_DRAW * request.draws);
	if (!pass_run(&pass, profile, uncertainty, attempts->on_progress, error))
		return false;
	/* A short range may fall between two draws. */
	uncertainty->met_estimate |=
		!pass.plan->exact && !profile->row_count && !profile->coverage.unselected;
	return true;
}

static bool waits_need_own_pass(const Attempts *attempts, Pass pass, Detail detail)
{
	if (!has_summaries(pass.plan) || !first_counter(&pass, TAKE_WORK) ||
	    !first_counter(&pass, TAKE_WAITS))
		return false;
	ReadRequest both = request_of(attempts, &pass, detail);
	pass.take = TAKE_WORK;
	ReadRequest work = request_of(attempts, &pass, detail);
	return work.detail != both.detail || (both.draws && both.detail & ~READ_TIMES);
}

static bool run_passes(Attempts *attempts, Pass pass, Profile *profile, Uncertainty *uncertainty,
		       GError **error)
{
	if (waits_need_own_pass(attempts, pass, profile->detail)) {
		pass.take = TAKE_WORK;
		if (!run_pass(attempts, pass, profile, uncertainty, error))
			return false;
		pass.take = TAKE_WAITS;
	}
	return run_pass(attempts, pass, profile, uncertainty, error);
}

static Profile *attempt(Attempts *attempts, GError **error)
{
	const Selection *selection = &attempts->query->selection;
	g_autoptr(Profile) profile = query_new_profile(attempts->query);
	profile_use_debug_info(profile, attempts->debug, !selection->no_inline);
	profile->origin.source = profile_intern(profile, attempts->path);
	g_autoptr(ReadPlan) plan = read_plan_new(
		attempts->path, &(ReadRequest){ .range = { selection->since, selection->until } },
		error);
	if (!plan || !survey_plan(plan, selection, profile, error))
		return NULL;

	g_auto(Uncertainty) uncertainty = uncertainty_make();
	Pass pass = { selection, attempts->debug, plan, TAKE_ALL, 0 };
	attempts->from_summaries = false;
	if (!run_passes(attempts, pass, profile, &uncertainty, error))
		return NULL;
	profile->precision = uncertainty_precision(&uncertainty, profile);
	profile->precision.thinned_until = plan->thinned.end;
	if (query_may_estimate(attempts->query) && !plan->archived && !has_summaries(plan) &&
	    plan->samples > WORTH_SUMMARIES)
		profile_add_remark(profile, "This range has no summaries, so all of it was read. "
					    "tally compact adds them.");
	if (attempts->query->accuracy == ACCURACY_EXACT && profile->precision.estimated) {
		fail_for_exact(plan, error);
		return NULL;
	}
	return g_steal_pointer(&profile);
}

/*
 * Whether another attempt may do better: with an estimate if the answer was too large, or with a
 * new plan if a file was removed meanwhile.
 */
static bool learn_from(Attempts *attempts, const GError *error)
{
	if (!g_error_matches(error, QUERY_ERROR, QUERY_ERROR_TOO_LARGE))
		return g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT) &&
		       g_file_test(attempts->path, G_FILE_TEST_EXISTS);
	if (attempts->overflowed || !query_may_estimate(attempts->query))
		return false;
	return attempts->overflowed = true;
}

Profile *load_profile(const char *path, const Query *query, SharedDebug *debug,
		      const ProgressCallback *on_progress, GError **error)
{
	Attempts attempts = { path, query, debug, on_progress, .draws = PLAN_DRAWS };
	for (int made = 1;; made++) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(Profile) profile = attempt(&attempts, &failure);
		if (profile && attempts.from_summaries && profile->precision.margin > WIDE_MARGIN &&
		    attempts.draws == PLAN_DRAWS)
			attempts.draws *= MORE_DRAWS;
		else if (profile)
			return g_steal_pointer(&profile);
		else if (made >= MOST_ATTEMPTS || !learn_from(&attempts, failure)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
	}
}
