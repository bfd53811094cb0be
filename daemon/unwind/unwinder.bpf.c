/*
 * Walks the user stack at each sample, by the rules that user space has put in the arena. What it
 * cannot finish it hands over with the rest of the stack, and user space then supplies the rules.
 */
#include "daemon/runtimes/trace.bpf.h"
#include "daemon/unwind/kernel_layout.h"
#include "daemon/unwind/step.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The helpers that read memory need a licence that is compatible with the GPL. */
char program_licence[] SEC("license") = "Dual MIT/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(SharedMemory));
} tally_shared SEC(".maps");

/* Indexed by CPU, since a Workspace is too large for a per-CPU array. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(Workspace));
} tally_work SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(uint32_t));
} tally_output SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} tally_doorbell SEC(".maps");

/* By runtime, the program that has its walk, once that has been loaded. */
struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, RUNTIME_COUNT);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(uint32_t));
} tally_programs SEC(".maps");

#define NO_CHUNK UINT64_MAX

enum {
	DROP_SAMPLE,
	KEEP_SAMPLE
};

enum {
	CONTINUE_LOOP,
	END_LOOP
};

enum {
	/* A large frame has untouched pages. More than this many in a row end the stack. */
	MAX_ABSENT_CHUNKS = 40,
	LEAST_CHUNKS = 4,
};

STEP_INLINE SharedMemory *shared_memory(void)
{
	uint32_t zero = 0;
	return bpf_map_lookup_elem(&tally_shared, &zero);
}

/*
 * The kernel times programs only for a user with CAP_SYS_ADMIN, and then times everyone's. So ours
 * time themselves: one run in `odds`, chosen at random. Gives the time, or 0 for the other runs.
 */
STEP_INLINE uint64_t begin_timing(uint32_t odds)
{
	return odds > 1 && bpf_get_prandom_u32() % odds ? 0 : bpf_ktime_get_ns();
}

STEP_INLINE void end_timing(uint64_t began, uint32_t odds)
{
	SharedMemory *shared = began ? shared_memory() : NULL;
	if (shared)
		__sync_fetch_and_add(&shared->run_time, odds * (bpf_ktime_get_ns() - began));
}

STEP_INLINE Workspace *workspace(void)
{
	uint32_t cpu = bpf_get_smp_processor_id();
	return bpf_map_lookup_elem(&tally_work, &cpu);
}

/* The functions that are not static are verified once each, which keeps loading quick. */
__noinline int move_window(uint64_t start)
{
	Workspace *work = workspace();
	if (!work)
		return false;
	StackWindow *window = &work->window;
	bool read = bpf_probe_read_user(window->bytes, STACK_CHUNK, (const void *)start) == 0;
	window->start = read ? start : NO_CHUNK;
	window->failed |= !read;
	return read;
}

STEP_INLINE bool memory_read(const Memory *window, uint64_t address, uint64_t *word)
{
	uint64_t offset = address & (STACK_CHUNK - sizeof *word);
	/* An unaligned address never matches the window, and is refused before the window moves. */
	if (address - offset != window->start &&
	    (address % sizeof *word || !move_window(address - offset)))
		return false;
	*word = *(const uint64_t *)&window->bytes[offset];
	return true;
}

/* Each reads the architecture's struct pt_regs. False for a 32-bit program. */
#if HOST_IS_X86
STEP_INLINE bool read_user_registers(Registers *registers, const void *saved)
{
	enum {
		USER_64_BIT_CODE = 0x33
	};
	struct {
		uint64_t r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
		uint64_t orig_ax, ip, cs, flags, sp;
	} r;
	bpf_probe_read_kernel(&r, sizeof r, saved);
	const uint64_t values[] = { r.ax, r.dx, r.cx,  r.bx,  r.si,  r.di,  r.bp,  r.sp,
				    r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 };
	__builtin_memcpy(registers->values, values, sizeof values);
	registers->known = (1U << X86_RIP) - 1;
	registers->pc = r.ip;
	return (uint16_t)r.cs == USER_64_BIT_CODE;
}
#else
STEP_INLINE bool read_user_registers(Registers *registers, const char *saved)
{
	enum {
		MODE_32_BIT = 0x10
	};
	struct {
		uint64_t pc, state;
	} r;
	bpf_probe_read_kernel(registers->values, sizeof registers->values, saved);
	bpf_probe_read_kernel(&r, sizeof r, saved + sizeof registers->values);
	registers->known = UINT32_MAX;
	registers->pc = r.pc;
	return !(r.state & MODE_32_BIT);
}
#endif

/*
 * A function of its own, since a chain of calls may use only 512 bytes of stack and this takes half
 * of that.
 */
__noinline int load_registers(void)
{
	Workspace *work = workspace();
	return work &&
	       read_user_registers(&work->miss.registers,
				   (const void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
}

/* The position of the last of `count` sorted items whose first field is at most `value`. */
#define SEARCH(arena, Item, first, count, value, bits)                                 \
	({                                                                             \
		uint64_t at = (first), left = (count);                                 \
		for (int i = 0; i < (bits) && left > 1; i++, left -= left / 2) {       \
			uint64_t middle = at + left / 2 * sizeof(Item);                \
			if (((const Item *)arena_at(arena, middle))->start <= (value)) \
				at = middle;                                           \
		}                                                                      \
		at;                                                                    \
	})

/* As rule_page_find(), with each read bounded for the verifier. */
STEP_INLINE const Rule *find_in_page(const Arena *arena, uint64_t page, uint16_t offset)
{
	const uint16_t *bucket = arena_at(arena, page + __builtin_offsetof(RulePage, buckets) +
							 (offset >> RULE_BUCKET_BITS) * 2);
	uint64_t first = page + sizeof(RulePage) + bucket[0] * sizeof(RuleRow);
	const RuleRow *row =
		arena_at(arena, SEARCH(arena, RuleRow, first, bucket[1] - bucket[0] + 1, offset,
				       RULE_BUCKET_BITS + 1));
	const RulePage *header = arena_at(arena, page);
	return arena_at(arena, page + header->rules + row->rule * sizeof(Rule));
}

STEP_INLINE CachedRule *cache_entry(Workspace *work, uint64_t address)
{
	return &work->cache[arena_hash(address, RULE_CACHE_BITS)];
}

__noinline int cache_rule(uint64_t generation, uint64_t address)
{
	SharedMemory *shared = shared_memory();
	Workspace *work = workspace();
	if (!shared || !work)
		return false;
	const Arena *arena = &shared->arena;
	const CodeMap *map = arena_at(arena, generation);
	const CodeRange *range = arena_at(arena, SEARCH(arena, CodeRange, generation + sizeof *map,
							map->count, address, CODE_MAP_BITS));
	if (!map->count || address < range->start || address >= range->end)
		return false;

	CachedRule *cached = cache_entry(work, address);
	cached->address = 0;
	if (range->image == IMAGE_WITHOUT_RULES) {
		cached->rule = (Rule){ .kind = RULE_FRAME_POINTER };
	} else if (range->image == IMAGE_RUNTIME_STUBS) {
		cached->rule = runtime_stub_rule(&work->miss.registers);
	} else {
		uint64_t offset = address - range->start + range->offset;
		uint64_t page = arena_find(arena, key_of_page(range->image, offset));
		cached->rule = *find_in_page(arena, page, offset % RULE_PAGE_SIZE);
		barrier();
		if (!arena_is_live(arena, page))
			return false;
	}
	barrier();
	if (!arena_is_live(arena, generation))
		return false;
	cached->address = address;
	cached->generation = generation;
	return true;
}

/* Steps over the stretch that the last recorded frame starts. False if it starts none. */
__noinline int cross_stretch(void)
{
	Workspace *work = workspace();
	if (!work)
		return false;
	KernelWalk *walk = &work->walk;
	Registers *registers = &work->miss.registers;
	const Stretch *stretch = trace_find_stretch(registers->values[machine_sp(HOST_MACHINE)]);
	if (!stretch)
		return false;
	walk->frames[at_most(walk->depth - 1, WALK_MAX_FRAMES)].starts_stretch = true;
	work->miss.cut = stretch->cut ?: CUT_RUNTIME_FRAME;
	step_over_stretch(registers, HOST_MACHINE, stretch);
	/* The next visit then ends the walk. */
	if (stretch->cut)
		registers->pc = registers->is_return = 0;
	return true;
}

#if HOST_IS_X86
static long read_word(uint64_t index, LeafSearch **context)
{
	LeafSearch *search = *context;
	bpf_probe_read_user(&search->code[at_most(index, sizeof search->code / 8 - 1)], 8,
			    (const void *)(search->start + 8 * index));
	return CONTINUE_LOOP;
}

/*
 * Looks at one offset in the code. The verifier of Linux 6.1 would give up on a step that looked at
 * several.
 */
static long look_for_sign(uint64_t index, LeafSearch **context)
{
	LeafSearch *search = *context;
	const uint64_t *words = &search->code[at_most(index / 8, sizeof search->code / 8 - 2)];
	uint64_t shift = index % 8 * 8;
	search->signs |=
		x86_leaf_sign(search, index, words[0] >> shift | words[1] << 1 << (63 - shift));
	return CONTINUE_LOOP;
}

STEP_INLINE uint64_t user_word(uint64_t address)
{
	uint64_t word;
	bpf_probe_read_user(&word, sizeof word, (const void *)address);
	return word;
}

/* Judges the leaf, and steps out of it if it is frameless. See leaf.h. */
STEP_INLINE LeafVerdict judge_leaf(Workspace *work)
{
	Registers *registers = &work->miss.registers;
	LeafSearch *search = &work->leaf;
	uint64_t sp = registers->values[X86_RSP], fp = registers->values[X86_RBP];
	if (fp <= sp)
		return LEAF_HAS_FRAME;
	uint64_t address = user_word(sp);
	bool has_pushed = address == fp;
	if (has_pushed)
		address = user_word(sp += 8);
	uint64_t call = address >> 48 || !(address >> 16) ? 0 : user_word(address - 8);
	if (!x86_may_end_in_call(call))
		return x86_returns_by_register(user_word(registers->pc)) ? LEAF_UNSURE
									 : LEAF_HAS_FRAME;
	if (!has_pushed) {
		search->start = registers->pc - LEAF_BEHIND;
		search->callee_at = x86_callee(call, address, registers) - search->start;
		search->signs = 0;
		/* A neighbouring page may not be mapped. */
		if (bpf_probe_read_user(&search->code, sizeof search->code,
					(const void *)search->start))
			bpf_loop(sizeof search->code / 8, read_word, &search, 0);
		bpf_loop(LEAF_BEHIND + LEAF_AHEAD, look_for_sign, &search, 0);
		LeafVerdict verdict = x86_leaf_verdict(search);
		if (verdict != LEAF_IS_FRAMELESS)
			return verdict;
	}
	register_set(registers, X86_RSP, sp + 8);
	step_return_to(registers, HOST_MACHINE, address);
	return LEAF_IS_FRAMELESS;
}
#else
static long follow_instruction(uint64_t index, LeafSearch **context)
{
	(void)index;
	uint32_t instruction;
	bpf_probe_read_user(&instruction, sizeof instruction, (const void *)(*context)->next);
	return tracer_stop_if(arm64_leaf_follow(*context, instruction));
}

STEP_INLINE LeafVerdict judge_leaf(Workspace *work)
{
	LeafSearch *search = &work->leaf;
	search->next = work->miss.registers.pc;
	search->other_way = 0;
	search->verdict = LEAF_HAS_FRAME;
	bpf_loop(LEAF_FOLLOWED_INSTRUCTIONS, follow_instruction, &search, 0);
	if (search->verdict == LEAF_IS_FRAMELESS)
		step_out_of_arm64_leaf(&work->miss.registers, &work->window);
	return search->verdict;
}
#endif

/* For a leaf without a rule of its own. Gives whether it has no frame, and has been left. */
__noinline int step_out_of_frameless_leaf(void)
{
	Workspace *work = workspace();
	if (!work)
		return false;
	LeafVerdict verdict = judge_leaf(work);
	work->miss.may_lack_caller = verdict == LEAF_UNSURE;
	work->miss.cut = CUT_NO_RULES;
	return verdict == LEAF_IS_FRAMELESS;
}

/* The common path makes no call, since mitigations make a return cost more than all the rest. */
static long visit_frame(uint64_t index, Workspace **context)
{
	(void)index;
	Workspace *work = *context;
	KernelWalk *walk = &work->walk;
	uint64_t depth = at_most(walk->depth, WALK_MAX_FRAMES);
	Registers *registers = &work->miss.registers;
	uint64_t address = registers_code_address(registers);
	const CachedRule *cached = cache_entry(work, address);
	if (depth >= WALK_MAX_FRAMES || !address) {
		walk->cut = address ? CUT_TOO_DEEP : work->miss.cut;
		return END_LOOP;
	}
	bool is_cached = cached->address == address && cached->generation == walk->generation;
	if (!(is_cached || cache_rule(walk->generation, address)) ||
	    cached->rule.kind == RULE_GENERAL) {
		walk->outcome = KERNEL_WALK_MISSED;
		return END_LOOP;
	}
	bool may_start_stretch = work->stretches && cached->rule.kind == RULE_FRAME_POINTER;
	if (may_start_stretch && work->stretches == STRETCHES_UNTRACED) {
		work->stretches = STRETCHES_WANTED;
		return END_LOOP;
	}
	walk->frames[depth] = (UserFrame){ registers->pc, follows_call(registers, &cached->rule),
					   registers->values[machine_sp(HOST_MACHINE)], false };
	walk->depth = depth + 1;
	if (may_start_stretch && cross_stretch())
		return CONTINUE_LOOP;
	if (may_skip_caller(registers, &cached->rule))
		work->miss.may_lack_caller = true;
	else if (!depth && cached->rule.kind == RULE_FRAME_POINTER && !cached->rule.cfa_register &&
		 step_out_of_frameless_leaf())
		return CONTINUE_LOOP;
	if (is_planted(registers, &cached->rule)) {
		walk->depth -= !is_frame(registers, &cached->rule);
		walk->outcome = registers->is_sure ? KERNEL_WALK_WHOLE : KERNEL_WALK_TRUNCATED;
		walk->cut = work->miss.cut;
		return END_LOOP;
	}
	Step result = step(registers, HOST_MACHINE, &cached->rule, &work->window);
	CutReason misstep = work->miss.cut = misstep_reason(&cached->rule);
	if (result == STEP_TAKEN)
		return CONTINUE_LOOP;
	if (result == STEP_AT_ENTRY)
		walk->outcome = KERNEL_WALK_WHOLE;
	walk->cut = misstep == CUT_BAD_RULE && work->window.failed ? CUT_STACK_UNREADABLE : misstep;
	return END_LOOP;
}

__noinline int visit_frames(void)
{
	Workspace *work = workspace();
	return work && bpf_loop(WALK_MAX_FRAMES + 1, visit_frame, &work, 0);
}

/*
 * Follows one frame pointer, as the kernel does for its callchain. The kernel cuts that at
 * kernel.perf_event_max_stack, and this does not.
 */
static long follow_frame_pointer(uint64_t index, Workspace **context)
{
	Workspace *work = *context;
	Registers *registers = &work->miss.registers;
	uint64_t *fp = &registers->values[machine_fp(HOST_MACHINE)], record[2];
	if (index >= WALK_MAX_FRAMES)
		return END_LOOP;
	work->walk.chain[index] = registers->pc;
	work->walk.depth = index + 1;
	if (!*fp || bpf_probe_read_user(record, sizeof record, (const void *)*fp) ||
	    record[0] == *fp) {
		work->walk.cut = CUT_CHAIN_ENDED;
		return END_LOOP;
	}
	*fp = record[0];
	registers->pc = record[1];
	return CONTINUE_LOOP;
}

/*
 * Reads a saved register now, since the frames already walked lie below the stack that is handed
 * over.
 */
static long fetch_register(uint64_t number, Workspace **context)
{
	Registers *registers = &(*context)->miss.registers;
	uint64_t value;
	number %= MACHINE_MAX_REGISTERS;
	if (register_get(registers, &(*context)->window, number, &value))
		register_set(registers, number, value);
	return CONTINUE_LOOP;
}

__noinline int fetch_registers(void)
{
	Workspace *work = workspace();
	return work && bpf_loop(machine_register_count(HOST_MACHINE), fetch_register, &work, 0);
}

typedef struct {
	SharedMemory *shared;
	KernelMiss *miss;
	const char *start;
} Spill;

static long measure_chunk(uint64_t index, Spill *spill)
{
	uint64_t word;
	if (!bpf_probe_read_user(&word, sizeof word, spill->start + index * STACK_CHUNK))
		spill->miss->spill_chunks = index + 1;
	return index >= spill->miss->spill_chunks + MAX_ABSENT_CHUNKS ? END_LOOP : CONTINUE_LOOP;
}

static long copy_chunk(uint64_t index, Spill *spill)
{
	uint64_t position = (spill->miss->spill_position + index) % SPILL_RING_CHUNKS;
	if (bpf_probe_read_user(spill->shared->spills[position], STACK_CHUNK,
				spill->start + index * STACK_CHUNK))
		spill->miss->spill_holes[index % SPILL_MAX_CHUNKS / 64] |= 1ULL << index % 64;
	return CONTINUE_LOOP;
}

/* Looking for the end of a stack takes page faults, so it is noted whenever a walk gets there. */
STEP_INLINE uint64_t *stack_top(SharedMemory *shared)
{
	return &shared->stack_tops[arena_hash(bpf_get_current_pid_tgid(), STACK_TOP_BITS)];
}

/*
 * Only the first thread's stack ends at a gap. Other threads' stacks run on into their neighbours,
 * so each gets only a part of the room that is left. Otherwise a few would fill the ring before
 * user space has woken.
 */
STEP_INLINE uint32_t chunks_to_measure(const SharedMemory *shared)
{
	uint64_t ids = bpf_get_current_pid_tgid();
	if (ids >> 32 == (uint32_t)ids)
		return SPILL_MAX_CHUNKS;
	uint64_t unread = shared->spill_head - shared->spill_tail;
	uint64_t share = unread < SPILL_RING_CHUNKS ? (SPILL_RING_CHUNKS - unread) / 8 : 0;
	return share > LEAST_CHUNKS ? share : LEAST_CHUNKS;
}

STEP_INLINE void spill_stack(SharedMemory *shared, Workspace *work)
{
	KernelMiss *miss = &work->miss;
	fetch_registers();

	uint64_t first = miss->registers.values[machine_sp(HOST_MACHINE)] / STACK_CHUNK;
	Spill spill = { shared, miss, (const char *)(first * STACK_CHUNK) };
	miss->spill_chunks = *stack_top(shared) / STACK_CHUNK + 1 - first;
	if (miss->spill_chunks - 1 >= SPILL_MAX_CHUNKS) {
		miss->spill_chunks = 0;
		bpf_loop(chunks_to_measure(shared), measure_chunk, &spill, 0);
	}
	miss->spill_position = __sync_fetch_and_add(&shared->spill_head, miss->spill_chunks);
	__builtin_memset(miss->spill_holes, 0, sizeof miss->spill_holes);
	bpf_loop(miss->spill_chunks, copy_chunk, &spill, 0);
}

STEP_INLINE void ring_doorbell(SharedMemory *shared)
{
	uint64_t now = bpf_ktime_get_ns();
	if (now - shared->rung_at < shared->quiet_time &&
	    shared->spill_head - shared->rung_at_spill < SPILL_RING_CHUNKS / 4)
		return;
	shared->rung_at = now;
	shared->rung_at_spill = shared->spill_head;
	bpf_ringbuf_output(&tally_doorbell, &now, sizeof now, 0);
}

/* Kernel threads have no user memory, and exit and exec take away both the stack and the code. */
STEP_INLINE bool has_user_memory(const Registers *registers)
{
	uint64_t sp = registers->values[machine_sp(HOST_MACHINE)];
	uint8_t byte;
	return registers->pc &&
	       (move_window(sp - sp % STACK_CHUNK) ||
		!bpf_probe_read_user(&byte, sizeof byte, (const void *)registers->pc));
}

/* A thread that runs only native code, such as a JVM's compiler thread, needs no trace. */
STEP_INLINE bool needs_stretches(const Workspace *work)
{
	return work->stretches && work->walk.outcome != KERNEL_WALK_WHOLE;
}

/* A call through a bad pointer faults where there is no code, so the walk starts at its caller. */
__noinline int step_out_of_bad_call(void)
{
	Workspace *work = workspace();
	if (!work)
		return false;
	Registers *registers = &work->miss.registers;
	uint64_t sp = registers->values[machine_sp(HOST_MACHINE)], call;
	uint64_t address = registers->values[machine_return_column(HOST_MACHINE)];
	if (!bpf_probe_read_user(&call, 1, (const void *)registers->pc) ||
	    (HOST_IS_X86 && bpf_probe_read_user(&address, sizeof address, (const void *)sp)) ||
	    bpf_probe_read_user(&call, sizeof call, (const void *)(address - sizeof call)) ||
	    (HOST_IS_X86 && !x86_may_end_in_call(call)))
		return false;
	register_set(registers, machine_sp(HOST_MACHINE), sp + (HOST_IS_X86 ? 8 : 0));
	step_return_to(registers, HOST_MACHINE, address);
	return true;
}

/* Why the thread stands still. */
typedef enum {
	AT_ANY_PLACE,
	AT_FAULT,
} Stop;

/* Gives whether it made a trace too. */
STEP_INLINE bool walk_native_and_runtime(SharedMemory *shared, Workspace *work, uint32_t runtimes)
{
	KernelWalk *walk = &work->walk;
	uint64_t runtime = trace_prepare(&shared->arena, &shared->trace_keys, runtimes);
	work->stretches = runtime_has_stretches(runtime) ? STRETCHES_UNTRACED : STRETCHES_NONE;
	bool is_traced = runtime < RUNTIME_COUNT && !work->stretches;
	if (is_traced)
		trace_walk(&work->miss.registers, runtimes);
	if (shared->by_frame_pointers) {
		walk->outcome = KERNEL_WALK_CHAINED;
		bpf_loop(WALK_MAX_FRAMES, follow_frame_pointer, &work, 0);
		return is_traced;
	}
	if (walk->generation)
		visit_frames();
	else
		walk->outcome = KERNEL_WALK_MISSED;
	if (runtimes && needs_stretches(work)) {
		fetch_registers();
		trace_walk(&work->miss.registers, runtimes);
		is_traced = true;
	}
	if (work->stretches == STRETCHES_WANTED) {
		work->stretches = STRETCHES_TRACED;
		visit_frames();
	}
	if (walk->outcome != KERNEL_WALK_WHOLE)
		return is_traced;
	*stack_top(shared) = work->miss.registers.values[machine_sp(HOST_MACHINE)];
	if (work->miss.may_lack_caller) {
		walk->outcome = KERNEL_WALK_TRUNCATED;
		walk->cut = CUT_CALLER_UNSURE;
	}
	return is_traced;
}

STEP_INLINE void find_code_map(const Arena *arena, KernelWalk *walk)
{
	walk->generation = arena_find(arena, key_of_process(walk->kernel_pid));
	const CodeMap *map = arena_at(arena, walk->generation);
	walk->process_generation = map->process_generation;
	barrier();
	if (!arena_is_live(arena, walk->generation))
		walk->generation = 0;
}

/* Fills in `work->walk`, and gives whether it made a trace too. */
STEP_INLINE bool walk_user_stack(SharedMemory *shared, Workspace *work, uint32_t runtimes,
				 Stop stop)
{
	KernelWalk *walk = &work->walk;
	Registers *registers = &work->miss.registers;
	work->window.start = NO_CHUNK;
	work->window.failed = false;
	work->miss.cut = CUT_NOT_MAPPED;
	work->miss.may_lack_caller = false;
	registers->in_memory = 0;
	registers->is_return = false;
	bool is_64_bit = load_registers();
	if (stop == AT_FAULT && is_64_bit)
		step_out_of_bad_call();
	walk->kernel_pid = bpf_get_current_pid_tgid() >> 32;
	find_code_map(&shared->arena, walk);
	walk->outcome = KERNEL_WALK_TRUNCATED;
	walk->cut = is_64_bit ? CUT_TOO_DEEP : CUT_32_BIT;
	walk->depth = 0;
	if (!walk->kernel_pid || !has_user_memory(registers)) {
		walk->outcome = KERNEL_WALK_WHOLE;
	} else if (!is_64_bit) {
		walk->frames[0] = (UserFrame){ .address = registers->pc };
		walk->depth = 1;
	} else {
		return walk_native_and_runtime(shared, work, runtimes);
	}
	return false;
}

/* `runtimes` must be a constant: a bit for each runtime whose walk the program is to include. */
STEP_INLINE void report_stack_at(void *context, uint32_t runtimes, Stop stop)
{
	SharedMemory *shared = shared_memory();
	Workspace *work = workspace();
	if (!shared || !work)
		return;
	if (walk_user_stack(shared, work, runtimes, stop))
		trace_report(context, &tally_output);

	KernelWalk *walk = &work->walk;
	uint64_t depth = walk->depth;
	if (depth > WALK_MAX_FRAMES)
		return;
	uint64_t size = __builtin_offsetof(KernelWalk, frames) +
			(walk->outcome == KERNEL_WALK_CHAINED ? depth * sizeof *walk->chain
							      : depth * sizeof *walk->frames);
	if (walk->outcome == KERNEL_WALK_MISSED) {
		spill_stack(shared, work);
		bpf_probe_read_kernel(&walk->frames[depth], sizeof work->miss, &work->miss);
		size += sizeof work->miss;
		ring_doorbell(shared);
	}
	bpf_perf_event_output(context, &tally_output, BPF_F_CURRENT_CPU, walk, size);
}

STEP_INLINE void report_stack(void *context, uint32_t runtimes)
{
	report_stack_at(context, runtimes, AT_ANY_PLACE);
}

STEP_INLINE int report_sample(void *context, uint32_t runtimes)
{
	uint64_t began = begin_timing(1);
	report_stack(context, runtimes);
	end_timing(began, 1);
	return KEEP_SAMPLE;
}

SEC("perf_event")
int tally_unwind(void *context)
{
	const SharedMemory *shared = shared_memory();
	if (shared)
		bpf_tail_call(context, &tally_programs, trace_runtime(&shared->arena));
	return report_sample(context, 0);
}
