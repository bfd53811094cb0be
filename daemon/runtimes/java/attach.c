/*
 * Recognises HotSpot by the symbols that it exports, and takes its layout from a running process.
 */
#include "daemon/runtimes/elf_lookup.h"
#include "daemon/runtimes/java/java.h"
#include "daemon/runtimes/java/vm_tables.h"

enum {
	FIRST_RELEASE = 8,
	LAST_RELEASE = 25,
	MAX_FLAGS = 4096,
};

bool java_recognise(const ElfFile *file, Interpreter *interpreter)
{
	static const char *const names[JAVA_SYMBOL_COUNT] = {
		[JAVA_FIELDS] = "gHotSpotVMStructs",
		[JAVA_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
		[JAVA_FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
		[JAVA_FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
		[JAVA_FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
		[JAVA_FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
		[JAVA_TYPES] = "gHotSpotVMTypes",
		[JAVA_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
		[JAVA_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
		[JAVA_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
	};
	Extent symbols[JAVA_SYMBOL_COUNT];
	if (!elf_lookup_symbols(file, SHT_DYNSYM, names, JAVA_SYMBOL_COUNT, symbols))
		return false;
	for (size_t i = 0; i < JAVA_SYMBOL_COUNT; i++)
		interpreter->target.java.symbols[i] = symbols[i].start;
	return true;
}

/* The JVM's tables, and whether every name that need() was asked for was in them. */
typedef struct {
	const VmTables *tables;
	bool is_complete;
} Lookup;

static uint64_t need(Lookup *lookup, const char *names)
{
	uint64_t value = 0;
	lookup->is_complete &= vm_tables_find(lookup->tables, names, &value);
	return value;
}

static uint64_t optional(const Lookup *lookup, const char *names)
{
	uint64_t value = 0;
	vm_tables_find(lookup->tables, names, &value);
	return value;
}

/* Java 8 gives the version of HotSpot itself, which is 25. */
static unsigned read_release(const RemoteMemory *memory, const Lookup *lookup)
{
	char text[8];
	uint64_t variable = optional(lookup, "Abstract_VM_Version::_s_vm_release");
	vm_read_text(memory, remote_word(memory, variable), text, sizeof text);
	unsigned release = g_ascii_strtoull(text, NULL, 10);
	if (optional(lookup, "CodeCache::_heap"))
		return release == 25 ? 8 : 0;
	return release;
}

/* The address of a -XX flag's value, or 0. */
static uint64_t find_flag(const RemoteMemory *memory, const Lookup *lookup, const char *wanted)
{
	uint64_t flag = remote_word(memory, optional(lookup, "JVMFlag::flags"));
	uint64_t count = remote_word(memory, optional(lookup, "JVMFlag::numFlags"));
	uint64_t size = optional(lookup, "JVMFlag"), name = optional(lookup, "JVMFlag::_name");
	char text[32];
	for (uint64_t i = 0; i < MIN(count, MAX_FLAGS); i++, flag += size)
		if (vm_read_text(memory, remote_word(memory, flag + name), text, sizeof text) &&
		    strcmp(text, wanted) == 0)
			return remote_word(memory, flag + optional(lookup, "JVMFlag::_addr"));
	return 0;
}

static void find_code_cache(Lookup *lookup, JavaLayout *layout)
{
	if (layout->release > 8) {
		layout->list_length =
			need(lookup, "GrowableArrayBase::_len GenericGrowableArray::_len");
		layout->list_items = need(lookup, "GrowableArray<int>::_data");
	}
	uint64_t start = need(lookup, "VirtualSpace::_low_boundary");
	layout->heap_start = need(lookup, "CodeHeap::_memory") + start;
	layout->heap_end =
		need(lookup, "CodeHeap::_memory") + need(lookup, "VirtualSpace::_high_boundary");
	layout->heap_segment_map = need(lookup, "CodeHeap::_segmap") + start;
	layout->heap_segment_bits = need(lookup, "CodeHeap::_log2_segment_size");
	layout->block_size = need(lookup, "HeapBlock");
	layout->block_is_used = need(lookup, "HeapBlock::Header::_used");
	layout->queue_start = need(lookup, "StubQueue::_stub_buffer");
	layout->queue_size = need(lookup, "StubQueue::_buffer_limit");
}

static JavaPart pointer_or_offset(Lookup *lookup, const char *pointer, const char *offset)
{
	JavaPart part = { .pointer = optional(lookup, pointer) };
	if (!part.pointer)
		part.offset = need(lookup, offset);
	return part;
}

/* Java 23 moved the debug information out of the code cache, and 25 the metadata. */
static void find_parts(Lookup *lookup, JavaPart *parts)
{
	uint16_t outside = optional(lookup, "nmethod::_immutable_data");
	parts[JAVA_PART_CODE] =
		pointer_or_offset(lookup, "CodeBlob::_code_begin", "CodeBlob::_code_offset");
	parts[JAVA_PART_STUBS].offset = need(lookup, "nmethod::_stub_offset");
	parts[JAVA_PART_PC_DESCS] =
		(JavaPart){ outside, .offset = need(lookup, "nmethod::_scopes_pcs_offset") };
	if (outside) {
		parts[JAVA_PART_SCOPES] = parts[JAVA_PART_PC_DESCS_END] =
			(JavaPart){ outside,
				    .offset = need(lookup, "nmethod::_scopes_data_offset") };
	} else {
		parts[JAVA_PART_PC_DESCS_END].offset =
			need(lookup, "nmethod::_dependencies_offset");
		parts[JAVA_PART_SCOPES] =
			pointer_or_offset(lookup, "CompiledMethod::_scopes_data_begin",
					  "nmethod::_scopes_data_offset");
	}
	JavaPart *metadata = &parts[JAVA_PART_METADATA];
	metadata->pointer = optional(lookup, "CodeBlob::_mutable_data");
	if (metadata->pointer)
		metadata->offset = need(lookup, "CodeBlob::_relocation_size");
	else if (outside)
		*metadata = (JavaPart){ 0, need(lookup, "CodeBlob::_data_offset"),
					need(lookup, "nmethod::_metadata_offset") };
	else
		metadata->offset = need(lookup, "nmethod::_metadata_offset");
}

static void find_blobs(Lookup *lookup, JavaLayout *layout)
{
	layout->blob_read = need(lookup, "nmethod");
	layout->blob_name = need(lookup, "CodeBlob::_name");
	layout->blob_frame_words = need(lookup, "CodeBlob::_frame_size");
	layout->blob_frame_complete = need(lookup, "CodeBlob::_frame_complete_offset");
	layout->compiled_method = need(lookup, "nmethod::_method CompiledMethod::_method");
	layout->compiled_id = need(lookup, "nmethod::_compile_id");
	layout->compiled_original_pc = need(lookup, "nmethod::_orig_pc_offset");
	layout->pc_desc_size = need(lookup, "PcDesc");
	find_parts(lookup, layout->parts);
	lookup->is_complete &= need(lookup, "PcDesc::_pc_offset") == 0 &&
			       need(lookup, "PcDesc::_scope_decode_offset") == 4 &&
			       layout->pc_desc_size > 0 && layout->blob_read <= JAVA_MAX_OBJECT;
}

static void find_methods(Lookup *lookup, JavaLayout *layout)
{
	layout->method_const = need(lookup, "Method::_constMethod");
	layout->const_size = need(lookup, "ConstMethod");
	layout->const_pool = need(lookup, "ConstMethod::_constants");
	layout->const_words = need(lookup, "ConstMethod::_constMethod_size");
	layout->const_flags = need(lookup, "ConstMethod::_flags ConstMethod::_flags._flags");
	layout->const_code_size = need(lookup, "ConstMethod::_code_size");
	layout->const_name = need(lookup, "ConstMethod::_name_index");
	layout->pool_size = need(lookup, "ConstantPool");
	layout->pool_class = need(lookup, "ConstantPool::_pool_holder");
	layout->pool_length = need(lookup, "ConstantPool::_length");
	layout->pool_file = optional(lookup, "ConstantPool::_source_file_name_index");
	if (!layout->pool_file)
		layout->class_file = need(lookup, "InstanceKlass::_source_file_name_index");
	layout->class_name = need(lookup, "Klass::_name");
	layout->symbol_length = need(lookup, "Symbol::_length");
	layout->symbol_text = need(lookup, "Symbol::_body");
}

static void find_threads(Lookup *lookup, JavaLayout *layout)
{
	layout->thread_stack_base = need(lookup, "JavaThread::_stack_base Thread::_stack_base");
	layout->thread_stack_size = need(lookup, "JavaThread::_stack_size Thread::_stack_size");
	layout->thread_anchor = need(lookup, "JavaThread::_anchor");
	layout->call_anchor = need(lookup, "JavaCallWrapper::_anchor");
	layout->anchor_sp = need(lookup, "JavaFrameAnchor::_last_Java_sp");
	layout->anchor_pc = need(lookup, "JavaFrameAnchor::_last_Java_pc");
	layout->anchor_fp = need(lookup, "JavaFrameAnchor::_last_Java_fp");
}

static void refuse(unsigned release, Interpreter *interpreter)
{
	g_autofree char *which =
		release ? g_strdup_printf("This build of Java %u", release) : g_strdup("This JVM");
	g_snprintf(interpreter->refusal, sizeof interpreter->refusal,
		   "%s has native frames only: tally reads HotSpot's releases from %d to %d.",
		   which, FIRST_RELEASE, LAST_RELEASE);
}

bool java_attach(const RemoteMemory *memory, Interpreter *interpreter)
{
	JavaTarget *target = &interpreter->target.java;
	uint64_t symbols[JAVA_SYMBOL_COUNT];
	for (size_t i = 0; i < JAVA_SYMBOL_COUNT; i++)
		symbols[i] = target->symbols[i] + interpreter->target.bias;
	g_autoptr(VmTables) tables = vm_tables_read(memory, symbols);
	Lookup lookup = { tables, true };
	/* The JVM's constructors fill in the tables in order, and these are in their last rows. */
	if (!tables || !optional(&lookup, "JavaFrameAnchor::_last_Java_fp") ||
	    !optional(&lookup, "nmethod"))
		return false;

	JavaLayout *layout = &target->layout;
	*layout = (JavaLayout){ .release = read_release(memory, &lookup) };
	target->id = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
	target->heaps = need(&lookup, "CodeCache::_heaps CodeCache::_heap");
	target->interpreter = need(&lookup, "AbstractInterpreter::_code");
	target->call_stub_return = need(&lookup, "StubRoutines::_call_stub_return_address");
	target->writes_perf_map = find_flag(memory, &lookup, "DumpPerfMapAtExit");
	find_code_cache(&lookup, layout);
	find_blobs(&lookup, layout);
	find_methods(&lookup, layout);
	find_threads(&lookup, layout);
	if (!lookup.is_complete || layout->release < FIRST_RELEASE ||
	    layout->release > LAST_RELEASE)
		refuse(layout->release, interpreter);
	return true;
}
