/* Decodes where samples came from: images, processes and threads. */
#include "libsample/store/decode/decoder.h"

static bool take_image(Cursors *in, ImageInfo *info)
{
	*info = (ImageInfo){ .path = take_string(in, IMAGE_PATHS, MAX_TEXT_LENGTH) ?: "" };
	info->holds_runtime = take_number_or(in, IMAGE_FLAGS, 0) & 1;
	uint64_t kind = take_number(in, IMAGE_NUMBERS);
	uint64_t identity_kind = take_number(in, IMAGE_NUMBERS);
	uint64_t identity_size = take_number(in, IMAGE_NUMBERS);
	const uint8_t *identity = cursor_bytes(&in->in[IMAGE_NUMBERS], identity_size);
	if (!identity || identity_size > IDENTITY_MAX_SIZE)
		return false;
	info->kind = kind <= IMAGE_RUNTIME ? kind : IMAGE_ANONYMOUS;
	if (identity_kind <= IDENTITY_CONTENT_HASH) {
		info->identity.kind = identity_kind;
		info->identity.size = identity_size;
		memcpy(info->identity.bytes, identity, identity_size);
	}

	info->machine = take_number(in, IMAGE_NUMBERS);
	info->mtime = (int64_t)take_signed(in, IMAGE_NUMBERS);
	info->size = take_number(in, IMAGE_NUMBERS);
	info->embedded_offset = take_number(in, IMAGE_NUMBERS);
	info->start = take_number(in, IMAGE_NUMBERS);
	info->end = take_number(in, IMAGE_NUMBERS);
	info->segment_count = take_number(in, IMAGE_NUMBERS);
	if (info->segment_count > IMAGE_MAX_SEGMENTS)
		return false;
	for (size_t i = 0; i < info->segment_count; i++) {
		info->segments[i].offset = take_number(in, IMAGE_NUMBERS);
		info->segments[i].address = take_number(in, IMAGE_NUMBERS);
		info->segments[i].size = take_number(in, IMAGE_NUMBERS);
	}
	return !cursors_failed(in);
}

bool decode_images(Decoder *decoder, Cursors *in)
{
	ImageInfo info = g_array_index(decoder->images, ImageInfo, 0);
	uint32_t count;
	if (!decoder_open_segment(in, decoder->images, &info, MAX_IMAGES, &count, NULL))
		return false;
	while (count--) {
		if (!take_image(in, &info))
			return false;
		g_array_append_val(decoder->images, info);
	}
	return true;
}

static int64_t wall_time(uint64_t monotonic, uint64_t clock_offset)
{
	return monotonic ? MAX((int64_t)(monotonic + clock_offset), 0) : 0;
}

bool decode_processes(Decoder *decoder, Cursors *in)
{
	GArray *processes = decoder->processes;
	StoredProcess damaged = g_array_index(processes, StoredProcess, 0);
	uint32_t count;
	if (!decoder_open_segment(in, processes, &damaged, MAX_PROCESSES, &count, NULL))
		return false;
	uint64_t exit_count = take_number(in, HEADS);
	uint64_t clock_offset = take_signed(in, HEADS);
	bool has_comms = cursor_left(&in->in[PROCESS_COMMS]);

	for (StoredProcess process = { 0 }; count--;) {
		process.pid += take_signed(in, PROCESS_PIDS);
		process.start_time += take_signed(in, PROCESS_STARTS);
		process.started = wall_time(process.start_time, clock_offset);
		process.exec_number = take_number(in, PROCESS_LINEAGE);
		process.parent =
			known_id(processes, processes->len - take_number(in, PROCESS_LINEAGE));
		process.executable = take_string(in, PROCESS_TEXTS, MAX_TEXT_LENGTH);
		process.arguments = take_string(in, PROCESS_TEXTS, MAX_TEXT_LENGTH);
		if (has_comms)
			process.comm = take_string(in, PROCESS_COMMS, MAX_TEXT_LENGTH);
		if (cursors_failed(in))
			return false;
		g_array_append_val(processes, process);
	}
	for (; exit_count && !cursors_failed(in); exit_count--) {
		uint32_t id = known_id(processes, take_number(in, PROCESS_EXITS));
		uint64_t lifetime = take_signed(in, PROCESS_EXITS);
		StoredProcess *process = &g_array_index(processes, StoredProcess, id);
		if (id)
			process->exited = wall_time(process->start_time + lifetime, clock_offset);
	}
	return !cursors_failed(in);
}

bool decode_threads(Decoder *decoder, Cursors *in)
{
	StoredThread thread = g_array_index(decoder->threads, StoredThread, 0);
	uint32_t count;
	if (!decoder_open_segment(in, decoder->threads, &thread, MAX_THREADS, &count, NULL))
		return false;
	bool has_owners = cursor_left(&in->in[THREAD_OWNERS]);
	for (uint64_t process = 0, tid = 0; count--;) {
		process += take_signed(in, THREAD_NUMBERS);
		thread.process = known_id(decoder->processes, process);
		tid += take_signed(in, THREAD_NUMBERS);
		thread.tid = tid;
		thread.comm = take_string(in, THREAD_TEXTS, MAX_TEXT_LENGTH) ?: "";
		thread.cgroup = take_string(in, THREAD_TEXTS, MAX_TEXT_LENGTH);
		if (has_owners) {
			thread.user = take_string(in, THREAD_OWNERS, MAX_TEXT_LENGTH);
			thread.host_name = take_string(in, THREAD_OWNERS, MAX_TEXT_LENGTH);
		}
		if (cursors_failed(in))
			return false;
		g_array_append_val(decoder->threads, thread);
	}
	return true;
}
