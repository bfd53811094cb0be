/* What a running daemon says of itself, and the text in which it travels to `tally status`. */
#pragma once

#include "daemon/record/gap_list.h"
#include "libsample/store/writer.h"

/* Times are in ns and sizes in bytes. Strings may be NULL, and are owned. */
typedef struct {
	uint64_t uptime;
	uint64_t cpu_time;
	uint64_t bpf_time; /* which the kernel charges to whatever its programs interrupt */
	uint64_t memory;   /* resident */
	uint64_t frequency, period;
	uint64_t max_size, max_age;
	uint64_t writer_delay; /* 0 unless writing is stuck */
	WriterTotals totals;
	GapList gaps; /* on the wall clock */
	GStrv events;
	GStrv notes;
	GStrv problems; /* why parts of the scope are not being sampled */
	GStrv repairs;
	char *unwinder;
	char *scope;
	char *waits;	      /* "on", or else why they are not kept */
	char *no_deaths;      /* why crashes and kills are not logged */
	char *write_failure;  /* why the last flush failed */
	char *reload_failure; /* why the last reload did */
} Status;

void status_clear(Status *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Status, status_clear)

char *status_to_text(const Status *status);
/* `status` must start zeroed. What the text lacks stays so. */
bool status_from_text(const char *text, Status *status, GError **error);
