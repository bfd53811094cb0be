#include "daemon/collect/log/signal_watch.h"

#include <errno.h>

#ifdef HAVE_BPF
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#endif

enum {
	HOOK_COUNT = 3
};

struct SignalWatch {
	struct bpf_object *object;
	struct bpf_link *hooks[HOOK_COUNT];
	int output_fd;
};

#ifdef HAVE_BPF

static const uint8_t program[] __attribute__((aligned(8))) = {
#include "daemon/collect/log/signal_watch.bpf.inc"
};

static const char *const hook_names[HOOK_COUNT] = { "tally_sending", "tally_delivery",
						    "tally_ending" };

/* False with errno set. */
static bool load(SignalWatch *watch, const KernelUnwinder *unwinder)
{
	struct bpf_object *object = watch->object =
		bpf_object__open_mem(program, sizeof program, NULL);
	if (!object || !kernel_unwinder_share(unwinder, object) || bpf_object__load(object))
		return false;
	watch->output_fd = bpf_object__find_map_fd_by_name(object, "tally_output");
	struct bpf_test_run_opts run = { .sz = sizeof run };
	if (bpf_prog_test_run_opts(
		    bpf_program__fd(bpf_object__find_program_by_name(object, "tally_introduce")),
		    &run))
		return false;
	for (size_t i = 0; i < HOOK_COUNT; i++)
		if (!(watch->hooks[i] = bpf_program__attach(
			      bpf_object__find_program_by_name(object, hook_names[i]))))
			return false;
	return true;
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
#ifdef HAVE_BPF
	for (size_t i = 0; i < HOOK_COUNT; i++)
		bpf_link__destroy(watch->hooks[i]);
	bpf_object__close(watch->object);
#endif
	g_free(watch);
}

int signal_watch_output_fd(const SignalWatch *watch)
{
	return watch->output_fd;
}
