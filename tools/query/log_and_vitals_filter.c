#include "tools/query/log_and_vitals_filter.h"

bool selection_suits_log(const Selection *selection)
{
	return !selection->tids && !selection->cpus && !selection->waits &&
	       !selection_looks_at(selection, TEXT_PROCESS) &&
	       !selection_looks_at(selection, TEXT_IMAGE) &&
	       !selection_looks_at(selection, TEXT_SYMBOL);
}

bool selection_suits_vitals(const Selection *selection)
{
	return selection_suits_log(selection) && !selection->pids && !selection->comms;
}

static bool passes_place(const Selection *selection, const Header *header, const char *cgroup,
			 const char *host_name)
{
	return selection_passes(selection, TEXT_HOST, header->host) &&
	       selection_passes(selection, TEXT_CGROUP, cgroup) &&
	       selection_passes_service(selection, cgroup, host_name);
}

bool selection_passes_reading(const Selection *selection, const Header *header,
			      const VitalReading *reading)
{
	return selection_suits_vitals(selection) &&
	       passes_place(selection, header, reading->cgroup, reading->host_name);
}

bool selection_passes_entry(const Selection *selection, const Header *header, const LogEntry *entry)
{
	const Party *subject = &entry->subject;
	return selection_suits_log(selection) && id_passes(selection->pids, subject->pid) &&
	       selection_passes(selection, TEXT_COMM, subject->comm) &&
	       passes_place(selection, header, subject->cgroup, subject->host_name);
}
