#include "daemon/record/sample_filter.h"

#include "daemon/collect/proc_files.h"
#include "daemon/record/sample_filter_layout.h"
#include "daemon/unwind/bpf_programs.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#ifdef HAVE_BPF
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#endif

enum {
	/*
	 * A timer that was merely held up is a whole number of periods late one time in eight, so
	 * it takes several delays to tell that from dropped samples.
	 */
	TELLING_DELAYS = 4
};

struct SampleFilter {
	BpfPrograms programs;
	int program_fd;
	volatile FilterState *state;
	MissedTicks judged;
};

#ifdef HAVE_BPF

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "daemon/record/sample_filter.bpf.inc"
};

static bool describe_root(pid_t pid, volatile FilterRoot *root)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/ns/pid", pid);
	g_autofree char *status = proc_file_read("/proc", (uint32_t)pid, "status");
	char *rest = status ? strstr(status, "\nNStgid:\t") : NULL;
	struct stat namespace;
	if (!rest || stat(path, &namespace) != 0)
		return false;
	rest++;
	const char *innermost = strrchr(strsep(&rest, "\n"), '\t');
	root->pid = (uint32_t)g_ascii_strtoull(innermost, NULL, 10);
	root->device = (uint64_t)major(namespace.st_dev) << 20 | minor(namespace.st_dev);
	root->inode = namespace.st_ino;
	return true;
}

static bool load(SampleFilter *filter, const FilterOptions *options)
{
	const GArray *roots = options->roots;
	BpfPrograms *programs = &filter->programs;
	if (!bpf_programs_open(programs, program, sizeof program))
		return false;
	const struct {
		const char *name;
		bool is_needed;
	} hooks[] = {
		{ "tally_free_task", roots->len > 0 },
		{ "tally_new_task", roots->len > 0 },
		{ "tally_idle", options->timer_period > 0 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
		bpf_program__set_autoload(bpf_programs_find(programs, hooks[i].name),
					  hooks[i].is_needed);
	bpf_programs_size_map(programs, "tally_tasks", roots->len ? FILTER_MAX_TASKS : 1);
	if (bpf_object__load(programs->object))
		return false;
	filter->program_fd = bpf_programs_fd(programs, "tally_filter");
	filter->state = bpf_programs_share(programs, "tally_state", sizeof(FilterState));
	if (!filter->state)
		return false;
	filter->state->timer_period = options->timer_period;
	filter->state->root_count = roots->len;
	for (guint i = 0; i < roots->len; i++)
		if (!describe_root(g_array_index(roots, pid_t, i), &filter->state->roots[i]))
			return false;
	for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
		if (hooks[i].is_needed && !bpf_programs_attach(programs, hooks[i].name))
			return false;
	return options->next_program < 0 ||
	       bpf_map_update_elem(bpf_programs_map_fd(programs, "tally_next"), &(uint32_t){ 0 },
				   &options->next_program, BPF_ANY) == 0;
}

SampleFilter *sample_filter_load(const FilterOptions *options)
{
	SampleFilter *filter = g_new0(SampleFilter, 1);
	if (options->roots->len > FILTER_MAX_ROOTS || !load(filter, options))
		g_clear_pointer(&filter, sample_filter_free);
	return filter;
}

#else

SampleFilter *sample_filter_load(const FilterOptions *options G_GNUC_UNUSED)
{
	return NULL;
}

#endif

void sample_filter_free(SampleFilter *filter)
{
	bpf_programs_close(&filter->programs);
	g_free(filter);
}

int sample_filter_program_fd(const SampleFilter *filter)
{
	return filter->program_fd;
}

bool sample_filter_is_exact(const SampleFilter *filter)
{
	return !filter->state->is_full;
}

uint64_t sample_filter_take_skipped(SampleFilter *filter)
{
	MissedTicks now = filter->state->missed;
	uint64_t whole = now.whole_delays - filter->judged.whole_delays;
	uint64_t other = now.other_delays - filter->judged.other_delays;
	if (MAX(whole, other) < TELLING_DELAYS)
		return 0;
	uint64_t periods = now.periods - filter->judged.periods;
	filter->judged = now;
	return whole > other ? periods : 0;
}
