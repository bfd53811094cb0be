#include "libevents/parse/draft.h"

#include <stdlib.h>
#include <string.h>

void tally_event_free(TallyEvent *event)
{
	free(event);
}

const TallyEventInfo *tally_event_info(const TallyEvent *event)
{
	return &event->info;
}

bool tally_event_equal(const TallyEvent *a, const TallyEvent *b)
{
	return memcmp((const char *)&a->attr, (const char *)&b->attr, sizeof a->attr) == 0 &&
	       strcmp(a->probed_file, b->probed_file) == 0;
}

/* FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
	return hash;
}

uint64_t tally_event_hash(const TallyEvent *event)
{
	uint64_t hash = hash_bytes(UINT64_C(0xcbf29ce484222325), &event->attr, sizeof event->attr);
	return hash_bytes(hash, event->probed_file, strlen(event->probed_file));
}

static void set_flags(struct perf_event_attr *attr, uint64_t flags)
{
#define SET(flag, field) attr->field |= !!(flags & TALLY_##flag)
	SET(DISABLED, disabled);
	SET(INHERIT, inherit);
	SET(PINNED, pinned);
	SET(EXCLUSIVE, exclusive);
	SET(EXCLUDE_USER, exclude_user);
	SET(EXCLUDE_KERNEL, exclude_kernel);
	SET(EXCLUDE_HV, exclude_hv);
	SET(EXCLUDE_IDLE, exclude_idle);
	SET(MMAP, mmap);
	SET(COMM, comm);
	SET(INHERIT_STAT, inherit_stat);
	SET(ENABLE_ON_EXEC, enable_on_exec);
	SET(TASK, task);
	SET(WATERMARK, watermark);
	SET(MMAP_DATA, mmap_data);
	SET(SAMPLE_ID_ALL, sample_id_all);
	SET(EXCLUDE_HOST, exclude_host);
	SET(EXCLUDE_GUEST, exclude_guest);
	SET(EXCLUDE_CALLCHAIN_KERNEL, exclude_callchain_kernel);
	SET(EXCLUDE_CALLCHAIN_USER, exclude_callchain_user);
	SET(MMAP2, mmap2);
	SET(COMM_EXEC, comm_exec);
	SET(CONTEXT_SWITCH, context_switch);
	SET(NAMESPACES, namespaces);
	SET(KSYMBOL, ksymbol);
	SET(BPF_EVENT, bpf_event);
	SET(CGROUP, cgroup);
	SET(TEXT_POKE, text_poke);
	SET(BUILD_ID, build_id);
	SET(INHERIT_THREAD, inherit_thread);
	SET(REMOVE_ON_EXEC, remove_on_exec);
#undef SET
}

void tally_event_attr(const TallyEvent *event, uint64_t flags, struct perf_event_attr *attr,
		      size_t size)
{
	struct perf_event_attr filled = event->attr;
	filled.size = size;
	set_flags(&filled, flags);
	/* Newer kernels want privilege for kernel stacks, even where none can be sampled. */
	filled.exclude_callchain_kernel |= filled.exclude_kernel;
	filled.inherit &= event->info.inheritable;
	if (event->probed_file[0])
		filled.uprobe_path = (uintptr_t)event->probed_file;
	memset(attr, 0, size);
	memcpy(attr, &filled, size < sizeof filled ? size : sizeof filled);
}
