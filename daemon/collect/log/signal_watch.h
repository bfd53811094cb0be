/* The BPF programs that report crashes and kills, loaded and attached. They see every process. */
#pragma once

#include "daemon/unwind/kernel_unwinder.h"

typedef struct SignalWatch SignalWatch;

/* `unwinder` must outlive it. The error's message is a reason, as a clause. */
SignalWatch *signal_watch_load(const KernelUnwinder *unwinder, GError **error);
void signal_watch_free(SignalWatch *watch);

/* The array in which to store each CPU's bpf-output counter. It gets DeathReports. */
int signal_watch_output_fd(const SignalWatch *watch);
