#include "daemon/collect/log/signal_watch.h"

#include <errno.h>

#ifdef HAVE_BPF
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#endif

struct SignalWatch {
	BpfPrograms programs;
	int output_fd;
};

#ifdef HAVE_BPF

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "daemon/collect/log/signal_watch.bpf.inc"
};

/* False with errno set. */
static bool load(SignalWatch *watch, const KernelUnwinder *unwinder)
{
	BpfPrograms *programs = &watch->programs;
	if (!bpf_programs_open(programs, program, sizeof program) ||
	    !kernel_unwinder_share(unwinder, programs) || bpf_object__load(programs->object))
		return false;
	watch->output_fd = bpf_programs_map_fd(programs, "tally_output");
	struct bpf_test_run_opts run = { .sz = sizeof run };
	return !bpf_prog_test_run_opts(bpf_programs_fd(programs, "tally_introduce"), &run) &&
	       bpf_programs_attach(programs, "tally_sending") &&
	       bpf_programs_attach(programs, "tally_delivery") &&
	       bpf_programs_attach(programs, "tally_ending");
}

#else

static bool load(SignalWatch *watch G_GNUC_UNUSED, const KernelUnwinder *unwinder G_GNUC_UNUSED)
{
	errno = ENOSYS;
	return false;
}

#endif

SignalWatch *signal_watch_load(const KernelUnwinder *unwinder, GError **error)
{
	SignalWatch *watch = g_new0(SignalWatch, 1);
	if (load(watch, unwinder))
		return watch;
	int number = errno;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(number),
		    "the kernel refused the BPF programs that see them (%s)", g_strerror(number));
	signal_watch_free(watch);
	return NULL;
}

void signal_watch_free(SignalWatch *watch)
{
	bpf_programs_close(&watch->programs);
	g_free(watch);
}

int signal_watch_output_fd(const SignalWatch *watch)
{
	return watch->output_fd;
}
