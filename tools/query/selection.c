#include "tools/query/selection.h"

#include "libsample/cgroup/cgroup_path.h"
#include "tools/profile/counters.h"
#include "tools/profile/pattern.h"

enum {
	FOCUSED = 1 << 0,
	IGNORED = 1 << 1,
};

#define FIELD(name) offsetof(Selection, name)

const TextFilter text_filters[] = {
	{ "comm", "GLOB", "only threads of this name", FIELD(comms), comm_matches, TEXT_COMM,
	  false },
	{ "process", "GLOB", "only processes that run this executable", FIELD(processes),
	  path_matches, TEXT_PROCESS, false },
	{ NULL, NULL, NULL, FIELD(excluded_processes), path_matches, TEXT_PROCESS, true },
	{ "image", "GLOB", "only samples in this program, library or module", FIELD(images),
	  path_matches, TEXT_IMAGE, false },
	{ NULL, NULL, NULL, FIELD(excluded_images), path_matches, TEXT_IMAGE, true },
	{ "cgroup", "PATH", "only this cgroup and those below it", FIELD(cgroups), cgroup_matches,
	  TEXT_CGROUP, false },
	{ "service", "GLOB", "only this systemd unit, pod or container", FIELD(services),
	  service_matches, TEXT_SERVICE, false },
	{ "container", "ID", "only this container, by its id or its name", FIELD(containers),
	  container_matches, TEXT_CONTAINER, false },
	{ "host", "GLOB", "only these hosts", FIELD(hosts), host_matches, TEXT_HOST, false },
	{ "focus", "GLOB", "only stacks that pass through this function", FIELD(focus),
	  symbol_matches, TEXT_SYMBOL, false },
	{ "ignore", "GLOB", "no stacks that pass through this function", FIELD(ignore),
	  symbol_matches, TEXT_SYMBOL, true },
	{ 0 },
};

GStrv selection_patterns(const Selection *selection, const TextFilter *filter)
{
	return G_STRUCT_MEMBER(GStrv, selection, filter->field);
}

void selection_clear(Selection *selection)
{
	for (const TextFilter *filter = text_filters; filter->matches; filter++)
		g_strfreev(selection_patterns(selection, filter));
	g_strfreev(selection->events);
	g_strfreev(selection->labels);
	g_clear_pointer(&selection->pids, g_array_unref);
	g_clear_pointer(&selection->tids, g_array_unref);
	g_clear_pointer(&selection->cpus, g_array_unref);
}

bool selection_has_range(const Selection *selection)
{
	return selection->since != INT64_MIN || selection->until != INT64_MAX;
}

bool selection_has_filter(const Selection *selection)
{
	for (const TextFilter *filter = text_filters; filter->matches; filter++)
		if (selection_patterns(selection, filter))
			return true;
	return selection->pids || selection->tids || selection->cpus || selection->waits;
}

bool selection_looks_at(const Selection *selection, SampleText text)
{
	for (const TextFilter *filter = text_filters; filter->matches; filter++)
		if (filter->text == text && selection_patterns(selection, filter))
			return true;
	return false;
}

bool selection_passes(const Selection *selection, SampleText text, const char *value)
{
	for (const TextFilter *filter = text_filters; filter->matches; filter++) {
		GStrv patterns = selection_patterns(selection, filter);
		if (filter->text == text && patterns &&
		    any_matches(patterns, filter->matches, value) == filter->excludes)
			return false;
	}
	return true;
}

bool selection_passes_service(const Selection *selection, const char *cgroup, const char *host_name)
{
	if (!selection->services && !selection->containers)
		return true;
	g_autofree char *service = cgroup_service(cgroup, host_name);
	CgroupIds ids = cgroup_ids(cgroup);
	return selection_passes(selection, TEXT_SERVICE, service) &&
	       (selection_passes(selection, TEXT_CONTAINER,
				 *ids.container ? ids.container : NULL) ||
		selection_passes(selection, TEXT_CONTAINER, host_name));
}

bool id_passes(const GArray *ids, uint32_t id)
{
	for (size_t i = 0; ids && i < ids->len; i++)
		if (g_array_index(ids, uint32_t, i) == id)
			return true;
	return !ids;
}

bool selection_has_counter(const Selection *selection, const Header *header, uint32_t counter)
{
	for (char **event = selection->events; event && *event; event++)
		if (counter_is_of_event(header, counter, *event))
			return true;
	return !selection->events && counter_is_of_event(header, counter, NULL);
}

uint8_t selection_marks(const Selection *selection, const char *name, const char *label)
{
	return (any_function_matches(selection->focus, name, label) ? FOCUSED : 0) |
	       (any_function_matches(selection->ignore, name, label) ? IGNORED : 0);
}

bool selection_passes_marks(const Selection *selection, uint8_t marks)
{
	return (!selection->focus || marks & FOCUSED) && !(marks & IGNORED);
}
