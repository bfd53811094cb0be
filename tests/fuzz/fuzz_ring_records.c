/* The input is a sample_type, and then records for the collector. */
#include "daemon/collect/collector.h"
#include "daemon/unwind/walk.h"
#include "libsample/image/cursor.h"
#include "tests/fuzz/fuzz.h"

static ElfFile *open_binary(void *context G_GNUC_UNUSED, const char *path,
			    uint64_t inode G_GNUC_UNUSED, uint64_t offset G_GNUC_UNUSED,
			    Identity *identity G_GNUC_UNUSED)
{
	return strcmp(path, "[vdso]") == 0 ? elf_file_own_vdso(NULL) : NULL;
}

static Frame kernel_frame(void *image, uint64_t address)
{
	return (Frame){ .image = image, .offset = address & 0xffffff };
}

static int open_perf_map(void *context G_GNUC_UNUSED, uint32_t pid G_GNUC_UNUSED)
{
	return -1;
}

static void feed(Collector *collector, Cursor *input)
{
	RecordSource source = { .attr = { .sample_type = cursor_u64(input),
					  .sample_regs_user = walk_register_mask(EM_X86_64),
					  .sample_id_all = 1,
					  .build_id = 1 } };
	while (cursor_left(input) >= sizeof(struct perf_event_header)) {
		struct perf_event_header header;
		memcpy(&header, input->at, sizeof header);
		const void *bytes = cursor_bytes(input, MAX(header.size, sizeof header));
		if (!bytes)
			break;
		/* A block of its own, so that a read past its end is caught. */
		g_autofree void *record = g_memdup2(bytes, MAX(header.size, sizeof header));
		collector_feed(collector, &source, record);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(Image) kernel =
		image_new(&(ImageInfo){ .kind = IMAGE_KERNEL, .path = "[kernel]" }, NULL, NULL);
	g_autofree char *directory = g_strdup_printf("%s/tally-fuzz-%d", g_get_tmp_dir(), getpid());
	g_autoptr(Session) session = session_open(directory, SESSION_STAGED, NULL);
	CollectorOptions options = { .machine = { .architecture = EM_X86_64,
						  .replay = &(Replay){ open_binary, kernel_frame,
								       open_perf_map, kernel } } };
	Header header = { .resolution = 1,
			  .counter_count = 1,
			  .counters = &(CounterInfo){ .name = "cpu-clock", .unit = "ns" } };
	g_autoptr(Collector) collector = collector_new(&options, session, &header);
	Cursor input = cursor_over(data, size);
	feed(collector, &input);
	collector_finish(collector);
	if (!writer_close(collector_writer(collector), false, NULL))
		g_error("the samples could not be written");
	return 0;
}
