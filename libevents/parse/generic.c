#include "libevents/parse/generic.h"

#include <string.h>

typedef struct {
	const char *name, *alias, *description;
} Named;

/* Both tables are in the order of the kernel's codes. */
static const Named software[] = {
	{ "cpu-clock", NULL, "time on a CPU, by that CPU's timer" },
	{ "task-clock", NULL, "time on a CPU, by the thread's own clock" },
	{ "page-faults", "faults", "accesses to pages that were not mapped in" },
	{ "context-switches", "cs", "times that a thread left its CPU" },
	{ "cpu-migrations", "migrations", "times that a thread moved to another CPU" },
	{ "minor-faults", NULL, "page faults that were served from memory" },
	{ "major-faults", NULL, "page faults that waited for a disk" },
	{ "alignment-faults", NULL, "unaligned accesses that the kernel fixed up" },
	{ "emulation-faults", NULL, "instructions that the kernel emulated" },
	{ "dummy", NULL, "counts nothing; it carries other kinds of record" },
	{ "bpf-output", NULL, "records that a BPF program writes" },
	{ "cgroup-switches", NULL, "context switches to a thread of another cgroup" },
};

static const Named hardware[] = {
	{ "cycles", "cpu-cycles", "clock cycles while the CPU was not halted" },
	{ "instructions", NULL, "instructions completed" },
	{ "cache-references", NULL, "accesses to the cache, usually its last level" },
	{ "cache-misses", NULL, "those of the cache references that missed" },
	{ "branches", "branch-instructions", "branch instructions completed" },
	{ "branch-misses", NULL, "branches that were mispredicted" },
	{ "bus-cycles", NULL, "cycles of the bus clock" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend",
	  "cycles with no instruction to issue" },
	{ "stalled-cycles-backend", "idle-cycles-backend", "cycles with no instruction completed" },
	{ "ref-cycles", NULL, "cycles at a fixed rate, whatever the CPU's frequency" },
};

static const Named caches[] = {
	{ "L1-dcache", "L1d", "the level 1 data cache" },
	{ "L1-icache", "L1i", "the level 1 instruction cache" },
	{ "LLC", NULL, "the last level cache" },
	{ "dTLB", NULL, "the data TLB" },
	{ "iTLB", NULL, "the instruction TLB" },
	{ "branch", "bpu", "the branch predictor" },
	{ "node", NULL, "the local memory node" },
};

/* Singular and plural. */
static const char *const operations[][2] = {
	{ "load", "loads" },
	{ "store", "stores" },
	{ "prefetch", "prefetches" },
};

/* OProfile's names for events that the kernel knows on every CPU, and their default unit masks. */
static const struct {
	const char *name, *meaning;
	uint64_t unit_mask;
} oprofile_names[] = {
	{ "CPU_CLK_UNHALTED", "cycles", 0 },
	{ "CPU_CYCLES", "cycles", 0 },
	{ "INST_RETIRED", "instructions", 0 },
	{ "RETIRED_INSTRUCTIONS", "instructions", 0 },
	{ "BR_INST_RETIRED", "branches", 0 },
	{ "BR_MISS_PRED_RETIRED", "branch-misses", 0 },
	{ "LLC_REFS", "cache-references", 0x4f },
	{ "LLC_MISSES", "cache-misses", 0x41 },
	{ "TIMER", "cpu-clock", 0 },
};

static bool find_named(Draft *draft, const char *name, uint32_t type, const Named *table,
		       size_t count)
{
	for (size_t code = 0; code < count; code++) {
		const char *spellings[] = { table[code].name, table[code].alias };
		for (size_t i = 0; i < COUNT_OF(spellings); i++) {
			if (!spellings[i] || strcasecmp(name, spellings[i]) != 0)
				continue;
			draft_set_code(draft, type, code);
			TEXT_SET(draft->event->base, "%s", spellings[i]);
			return true;
		}
	}
	return false;
}

static void spell_cache_event(char *name, size_t size, size_t cache, size_t operation, bool miss)
{
	name[0] = '\0';
	text_append_to(name, size, "%s-%s%s", caches[cache].name, operations[operation][!miss],
		       miss ? "-misses" : "");
}

/* Steps over "-word", if a dash or the end follows it. */
static bool take_word(const char **text, const char *word)
{
	const char *rest = **text == '-' ? text_after(*text + 1, word) : NULL;
	if (!rest || (*rest && *rest != '-'))
		return false;
	*text = rest;
	return true;
}

/* `rest` is "-OPERATION", "-RESULT" or both. The operation is a load unless it is given. */
static bool find_cache_event(Draft *draft, size_t cache, const char *rest)
{
	if (!rest || !*rest)
		return false;
	size_t operation = 0;
	while (operation < COUNT_OF(operations) && !take_word(&rest, operations[operation][0]) &&
	       !take_word(&rest, operations[operation][1]))
		operation++;
	operation %= COUNT_OF(operations);
	bool miss = take_word(&rest, "misses") || take_word(&rest, "miss");
	if (!miss && !take_word(&rest, "refs"))
		take_word(&rest, "access");
	if (*rest)
		return false;
	draft_set_code(draft, PERF_TYPE_HW_CACHE, cache | operation << 8 | (size_t)miss << 16);
	spell_cache_event(draft->event->base, sizeof draft->event->base, cache, operation, miss);
	return true;
}

bool generic_find(Draft *draft, const char *name, uint64_t unit_mask)
{
	for (size_t i = 0; i < COUNT_OF(oprofile_names); i++) {
		if (strcasecmp(name, oprofile_names[i].name) != 0 ||
		    (unit_mask && unit_mask != oprofile_names[i].unit_mask))
			continue;
		generic_find(draft, oprofile_names[i].meaning, 0);
		TEXT_SET(draft->event->base, "%s", oprofile_names[i].name);
		draft->event->info.unit_mask = oprofile_names[i].unit_mask;
		return true;
	}
	if (unit_mask)
		return false;
	if (find_named(draft, name, PERF_TYPE_SOFTWARE, software, COUNT_OF(software)) ||
	    find_named(draft, name, PERF_TYPE_HARDWARE, hardware, COUNT_OF(hardware)))
		return true;
	for (size_t i = 0; i < COUNT_OF(caches); i++)
		if (find_cache_event(draft, i, text_after(name, caches[i].name)) ||
		    (caches[i].alias &&
		     find_cache_event(draft, i, text_after(name, caches[i].alias))))
			return true;
	return false;
}

static void visit_named(TallyEventKind kind, const Named *table, size_t count,
			TallyCatalogVisitor *visit, void *context)
{
	for (size_t i = 0; i < count; i++)
		visit(context, &(TallyCatalogEntry){ .kind = kind,
						     .name = table[i].name,
						     .alias = table[i].alias,
						     .description = table[i].description });
}

static void visit_cache(size_t cache, TallyCatalogVisitor *visit, void *context)
{
	for (size_t i = 0; i < 2 * COUNT_OF(operations); i++) {
		char name[64], description[96];
		spell_cache_event(name, sizeof name, cache, i / 2, i % 2);
		TEXT_SET(description, "%s that %s %s", operations[i / 2][1],
			 i % 2 ? "missed" : "reached", caches[cache].description);
		visit(context, &(TallyCatalogEntry){ .kind = TALLY_KIND_CACHE,
						     .name = name,
						     .description = description });
	}
}

void generic_visit(unsigned kinds, TallyCatalogVisitor *visit, void *context)
{
	if (kinds & TALLY_KIND_SOFTWARE)
		visit_named(TALLY_KIND_SOFTWARE, software, COUNT_OF(software), visit, context);
	if (kinds & TALLY_KIND_HARDWARE)
		visit_named(TALLY_KIND_HARDWARE, hardware, COUNT_OF(hardware), visit, context);
	for (size_t cache = 0; (kinds & TALLY_KIND_CACHE) && cache < COUNT_OF(caches); cache++)
		visit_cache(cache, visit, context);
}
