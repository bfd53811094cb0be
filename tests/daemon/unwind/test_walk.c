#include "daemon/unwind/page_builder.h"
#include "daemon/unwind/walk.h"
#include "tests/unit.h"

#include <linux/perf_event.h>

/* Each function is 256 bytes long. The code of a JIT follows them. */
enum {
	STACK = 0x7000,
	TEXT = 0x10000,
	LEAF = TEXT + 0x180,
	FRAMED = TEXT + 0x280,
	START = TEXT + 0x380,
	TRAMPOLINE = TEXT + 0x480,
	GENERATED = TEXT + RULE_PAGE_SIZE + 0x80,
};

typedef struct {
	RulePage *page;
	bool is_loaded;
	CutReason no_rules;
	uint64_t words[80];
	StackCopy copy;
	Walk walk;
	UserStack stack;
} Scene;

static void scene_free(Scene *scene)
{
	g_free(scene->page);
	g_free(scene);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)

static void define(PageBuilder *builder, uint64_t function, Rule rule)
{
	page_builder_paint(builder, function - TEXT - 0x80, function - TEXT + 0x80, &rule);
}

static RulePage *page_for(uint16_t machine)
{
	PageBuilder *builder = page_builder_new(&(Rule){ .kind = RULE_UNKNOWN });
	if (machine == MACHINE_X86_64) {
		define(builder, LEAF, (Rule){ 8, RULE_OFFSETS, 0, X86_RSP, .saved = { -1 } });
		define(builder, FRAMED,
		       (Rule){ 16, RULE_OFFSETS, 0, X86_RBP, .saved = { -1, -2 } });
	} else {
		define(builder, LEAF, (Rule){ 0, RULE_OFFSETS, .cfa_register = ARM64_SP });
		define(builder, FRAMED,
		       (Rule){ 32, RULE_OFFSETS, 0, ARM64_SP, .saved = { -3, -4 } });
	}
	define(builder, START, (Rule){ .kind = RULE_END });
	define(builder, TRAMPOLINE, (Rule){ .kind = RULE_SIGNAL });
	return page_builder_finish(builder);
}

static FoundCode find_code(void *context, uint64_t address)
{
	const Scene *scene = context;
	if (address < TEXT || address >= TEXT + 2 * RULE_PAGE_SIZE)
		return (FoundCode){ .kind = CODE_NONE };
	if (address >= TEXT + RULE_PAGE_SIZE)
		return (FoundCode){ .kind = CODE_WITHOUT_RULES, .cut = scene->no_rules };
	return (FoundCode){ scene->is_loaded ? CODE_HAS_RULES : CODE_NOT_LOADED, scene->page,
			    .file_offset = address };
}

/* `values` are perf's frame pointer, arm64's link register, stack pointer and program counter. */
static Scene *scene_new(uint16_t machine, const uint64_t *values, const uint64_t *words,
			size_t size)
{
	Scene *scene = g_new0(Scene, 1);
	scene->page = page_for(machine);
	scene->is_loaded = true;
	scene->copy = (StackCopy){ .bytes = memcpy(scene->words, words, size), .size = size };
	uint64_t mask = machine == MACHINE_X86_64 ? 7 << 6 : 15ULL << 29;
	ck_assert(walk_start(&scene->walk, &scene->stack, machine, PERF_SAMPLE_REGS_ABI_64, mask,
			     values));
	return scene;
}

#define WORDS(...) (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })
#define X86(pc, fp, ...) \
	scene_new(MACHINE_X86_64, (uint64_t[]){ fp, STACK, pc }, WORDS(__VA_ARGS__))
#define ARM64(pc, fp, lr, ...) \
	scene_new(MACHINE_ARM64, (uint64_t[]){ fp, lr, STACK, pc }, WORDS(__VA_ARGS__))

static void assert_frames(const Scene *scene, const uint64_t *frames, size_t size)
{
	ck_assert_uint_eq(scene->stack.depth, size / sizeof *frames);
	for (size_t i = 0; i < scene->stack.depth; i++)
		ck_assert_uint_eq(scene->stack.frames[i].address, frames[i]);
}

static void assert_walk(Scene *scene, WalkOutcome outcome, const uint64_t *frames, size_t size)
{
	CodeFinder finder = { find_code, scene };
	ck_assert_int_eq(walk_continue(&scene->walk, &scene->copy, &finder, &scene->stack),
			 outcome);
	assert_frames(scene, frames, size);
}

static void assert_cut(Scene *scene, CutReason reason, const uint64_t *frames, size_t size)
{
	assert_walk(scene, WALK_TRUNCATED, frames, size);
	ck_assert_int_eq(scene->walk.cut, reason);
}

TEST(walk_pauses_for_rules_and_goes_on)
{
	g_autoptr(Scene) scene = X86(GENERATED, STACK, STACK + 16, FRAMED, 0, START);
	scene->is_loaded = false;
	assert_walk(scene, WALK_NEEDS_RULES, WORDS(GENERATED, FRAMED));
	assert_walk(scene, WALK_NEEDS_RULES, WORDS(GENERATED, FRAMED));
	scene->is_loaded = true;
	assert_walk(scene, WALK_WHOLE, WORDS(GENERATED, FRAMED, START));
	ck_assert(!scene->stack.frames[0].is_return && scene->stack.frames[1].is_return);
}

TEST(return_into_no_code_is_not_a_frame)
{
	g_autoptr(Scene) scene = X86(LEAF, 0, 0x1234);
	assert_cut(scene, CUT_BAD_RULE, WORDS(LEAF));
}

TEST(leaf_in_no_code_is_not_mapped)
{
	g_autoptr(Scene) scene = X86(0x1234, 0, START);
	assert_cut(scene, CUT_NOT_MAPPED, WORDS(0x1234));
}

TEST(end_of_the_copy_says_why_it_ended)
{
	g_autoptr(Scene) deep = X86(LEAF, 0, LEAF);
	assert_cut(deep, CUT_COPY_ENDED, WORDS(LEAF, LEAF));

	g_autoptr(Scene) empty = X86(LEAF, 0, LEAF);
	empty->copy.size = 0;
	assert_cut(empty, CUT_COPY_EMPTY, WORDS(LEAF));

	g_autoptr(Scene) swapped = X86(LEAF, 0, LEAF);
	swapped->copy.end = CUT_STACK_UNREADABLE;
	assert_cut(swapped, CUT_STACK_UNREADABLE, WORDS(LEAF, LEAF));

	g_autoptr(Scene) holed = X86(LEAF, 0, START);
	holed->copy.holes[0] = 1;
	assert_cut(holed, CUT_STACK_UNREADABLE, WORDS(LEAF));
}

TEST(frame_pointer_that_is_no_pointer_means_no_rules)
{
	g_autoptr(Scene) scene = X86(GENERATED, 0x123456789000, 0);
	assert_cut(scene, CUT_NO_RULES, WORDS(GENERATED));
}

TEST(finder_gives_the_reason_for_code_without_rules)
{
	g_autoptr(Scene) scene = X86(GENERATED, STACK, 0, 0x1234);
	scene->no_rules = CUT_FILE_UNREADABLE;
	assert_cut(scene, CUT_FILE_UNREADABLE, WORDS(GENERATED));
	ck_assert_int_eq(
		walk_explain(&scene->stack, CUT_NO_RULES, &(CodeFinder){ find_code, scene }),
		CUT_FILE_UNREADABLE);
}

TEST(signal_stack_leads_to_another_that_was_not_copied)
{
	enum {
		RSP = 20
	};
	g_autoptr(Scene) scene = X86(TRAMPOLINE, 0, [RSP] = 0x7fff0000, LEAF);
	assert_cut(scene, CUT_OTHER_STACK, WORDS(TRAMPOLINE, LEAF));
}

TEST(frame_pointer_below_the_stack_is_not_followed)
{
	g_autoptr(Scene) scene = X86(GENERATED, STACK, STACK, GENERATED);
	assert_cut(scene, CUT_NO_RULES, WORDS(GENERATED, GENERATED));
}

TEST(chain_takes_frame_pointers_past_the_copy)
{
	g_autoptr(Scene) scene = X86(LEAF, STACK + 8, FRAMED, STACK + 0x9000, FRAMED + 1);
	scene->copy.chain = (uint64_t[]){ LEAF, FRAMED + 1, GENERATED, START };
	scene->copy.chain_length = 4;
	assert_walk(scene, WALK_WHOLE, WORDS(LEAF, FRAMED, FRAMED + 1, GENERATED, START));
}

TEST(chain_is_not_trusted_past_a_function_without_a_frame_pointer)
{
	g_autoptr(Scene) scene = X86(FRAMED, STACK + 0x9000, 0);
	scene->copy.chain = (uint64_t[]){ FRAMED, LEAF, START };
	scene->copy.chain_length = 3;
	assert_cut(scene, CUT_COPY_ENDED, WORDS(FRAMED, LEAF));
}

TEST(chain_alone_is_whole_only_at_an_entry)
{
	g_autoptr(Scene) scene = X86(LEAF, 0, 0);
	CodeFinder finder = { find_code, scene };
	const uint64_t chain[] = { LEAF, FRAMED, START };
	for (size_t length = 2; length <= 3; length++) {
		walk_take_chain(&scene->stack, MACHINE_X86_64,
				&(StackCopy){ .chain = chain, .chain_length = length });
		ck_assert_int_eq(walk_judge_chain(&scene->stack, &finder),
				 length == 3 ? WALK_WHOLE : WALK_TRUNCATED);
	}
	assert_frames(scene, WORDS(LEAF, FRAMED, START));
}

TEST(program_of_32_bits_gives_only_its_leaf)
{
	g_autoptr(Scene) scene = X86(LEAF, 0, START);
	ck_assert(walk_start(&scene->walk, &scene->stack, MACHINE_X86_64, PERF_SAMPLE_REGS_ABI_32,
			     3 << 7, (uint64_t[]){ STACK, LEAF }));
	assert_cut(scene, CUT_32_BIT, WORDS(LEAF));
}

TEST(arm64_return_addresses_lose_their_signatures)
{
	g_autoptr(Scene) scene =
		ARM64(LEAF, STACK, 0x2aULL << 48 | FRAMED, 0, 0x71ULL << 48 | START);
	assert_walk(scene, WALK_WHOLE, WORDS(LEAF, FRAMED, START));
}

TEST(arm64_link_register_serves_only_the_leaf)
{
	g_autoptr(Scene) scene = ARM64(LEAF, 0, LEAF + 4, 0);
	assert_walk(scene, WALK_TRUNCATED, WORDS(LEAF, LEAF + 4));
}

TEST(arm64_stack_pointer_is_found_again_after_generated_code)
{
	g_autoptr(Scene) scene =
		ARM64(GENERATED, STACK, 0, STACK + 32, FRAMED, 0, 0, 0, FRAMED + 4, 0, 0, 0, START);
	assert_walk(scene, WALK_WHOLE, WORDS(GENERATED, FRAMED, FRAMED + 4, START));
}

TEST(arm64_signal_frame_leads_to_the_interrupted_leaf)
{
	enum {
		X0 = 39
	};
	g_autoptr(Scene) scene =
		ARM64(LEAF, 0, TRAMPOLINE, [X0 + ARM64_LR] = START, STACK + 0x2000, LEAF - 0x80);
	assert_walk(scene, WALK_WHOLE, WORDS(LEAF, TRAMPOLINE, LEAF - 0x80, START));
	ck_assert(!scene->stack.frames[1].is_return && !scene->stack.frames[2].is_return);
}
