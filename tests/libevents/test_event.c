#include "libevents/catalog.h"
#include "tests/libevents/fake_sysfs.h"
#include "tests/unit.h"

TEST(each_form_gives_its_code_and_its_name)
{
	static const struct {
		const char *text, *name;
		uint32_t type;
		uint64_t config, config1, config2;
	} cases[] = {
		{ " Page-Faults\r\n", "page-faults", 1, 2, 0, 0 },
		{ "bpf-output", "bpf-output", 1, 10, 0, 0 },
		{ "ref-cycles:ppku", "ref-cycles:ukpp", 0, 9, 0, 0 },
		{ "l1d-prefetch-miss", "L1-dcache-prefetch-misses", 3, 0x10200, 0, 0 },
		{ "node-stores", "node-stores", 3, 0x106, 0, 0 },
		{ "R0x1A8:u", "r1a8:u", 4, 0x1a8, 0, 0 },
		{ "8:60", "8:0x3c", 8, 0x3c, 0, 0 },
		{ "cpu_atom/r1a8/", "cpu_atom/r1a8/", 8, 0x1a8, 0, 0 },
		{ "cpu_atom/Cycles/k", "cpu_atom/cycles/k", 0, 0x800000000, 0, 0 },
		{ "cpu_core/event=0x1c2, umask=1,edge/", "cpu_core/event=0x1c2,umask=1,edge/", 4,
		  0x1000401c2, 0, 0 },
		{ "cpu_core/ldlat=30,MEM-LOADS/:p", "cpu_core/mem-loads,ldlat=30/p", 4, 0x1cd, 30,
		  0 },
		{ "cpu_core/chosen,umask=2/", "cpu_core/chosen,umask=2/", 4, 0x211, 0, 0 },
		{ "slots:u", "cpu_core/slots/u", 4, 0x400, 0, 0 },
		{ "cycles/freq=99/u", "cycles/freq=99/u", 0, 0, 0, 0 },
		{ "sched:Sched_Switch:k", "sched:sched_switch:k", 2, 316, 0, 0 },
		{ "9p:9p_client_req", "9p:9p_client_req", 2, 900, 0, 0 },
		{ "tracepoint/config=316/", "tracepoint/config=316/", 2, 316, 0, 0 },
		{ "mem:4096", "mem:0x1000/4:rw", 5, 0, 0x1000, 4 },
		{ "mem:0x1000:x:u", "mem:0x1000/8:x:u", 5, 0, 0x1000, 8 },
		{ "mem:0x1000/2:w/period=5/", "mem:0x1000/2:w/period=5/", 5, 0, 0x1000, 2 },
		{ "uprobe:/bin/sh:main+4", "uprobe:/bin/sh:0x1134", 7, 0, 0, 0x1134 },
		{ "uprobe:/bin/sh:space::k%return:u", "uprobe:/bin/sh:0x1130%return:u", 7, 1, 0,
		  0x1130 },
		{ "cpu_clk_unhalted:90000", "CPU_CLK_UNHALTED:90000", 0, 0, 0, 0 },
		{ "LLC_MISSES:6000:0x41:0:1", "LLC_MISSES:6000:0x41:0:1", 0, 3, 0, 0 },
	};
	g_auto(FakeSysfs) sysfs = fake_sysfs_new();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(TallyEvent) event = fake_sysfs_parse(&sysfs, cases[i].text);
		struct perf_event_attr attr;
		tally_event_attr(event, 0, &attr, sizeof attr);
		ck_assert_str_eq(tally_event_info(event)->name, cases[i].name);
		ck_assert_msg(attr.type == cases[i].type && attr.config == cases[i].config &&
				      (attr.type == 7 || attr.config1 == cases[i].config1) &&
				      attr.config2 == cases[i].config2,
			      "%s", cases[i].text);
	}
}
END_TEST

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{ "cylces:u", "Did you mean cycles?" },
		{ "sched:sched_swich", "Did you mean sched:sched_switch?" },
		{ "sched_switch", "Did you mean sched:sched_switch?" },
		{ "powr/energy-pkg/", "Did you mean power?" },
		{ "cpu_core/umsk=1/", "Did you mean umask?" },
		{ "CPU_CORE/event=1/", "there is no PMU" },
		{ "cycles:U", "'U' is not made of the modifiers" },
		{ "cycles:pppp", "highest precision" },
		{ "cpu_core/umask=0x100/", "umask has only 8 bits" },
		{ "cpu_core/umask=-1/", "needs a number" },
		{ "cpu_core/event=1", "'/' is missing" },
		{ "cpu_core/chosen/", "needs a value for umask" },
		{ "cpu_core/chosen,name=umask=2/", "needs a value for umask" },
		{ "cpu_core/slots,mem-loads/", "two events" },
		{ "mem-loads", "several PMUs have it" },
		{ "cycles/period=0/", "above 0" },
		{ "cycles:0", "above 0" },
		{ "cycles:1000:0:0:0", "neither kernel nor user" },
		{ "cycles:1000:0:2", "with 0 or 1" },
		{ "faults:1000:7", "no unit mask '7'" },
		{ "mem:main", "mem:0xADDRESS" },
		{ "mem:0x10:wx", "r, w, rw or x" },
		{ "uprobe:/bin/sh", "uprobe:FILE:SYMBOL" },
		{ "uprobe:/bin/sh:MAIN", "no such symbol" },
		{ "uprobe:/bin:0", "not a file" },
		{ "  ", "name is missing" },
	};
	g_auto(FakeSysfs) sysfs = fake_sysfs_new();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		TallyError error;
		ck_assert_msg(!tally_event_parse(cases[i][0], &sysfs.options, &error), "%s",
			      cases[i][0]);
		ck_assert_msg(strstr(error.message, cases[i][1]), "%s", error.message);
		ck_assert(!tally_event_parse(cases[i][0], &sysfs.options, NULL));
	}
}
END_TEST

TEST(oprofile_fields_set_the_period_and_the_levels)
{
	g_autoptr(TallyEvent) classic =
		tally_event_parse("CPU_CLK_UNHALTED:90000:0:0:1", NULL, NULL);
	g_autoptr(TallyEvent) modern = tally_event_parse("cycles/period=90000/u", NULL, NULL);
	g_autoptr(TallyEvent) other = tally_event_parse("cycles/freq=90000/u", NULL, NULL);
	ck_assert(tally_event_equal(classic, modern));
	ck_assert(tally_event_hash(classic) == tally_event_hash(modern));
	ck_assert(!tally_event_equal(other, modern));
	ck_assert(tally_event_hash(other) != tally_event_hash(modern));
	const TallyEventInfo *info = tally_event_info(classic);
	ck_assert_str_eq(info->label, "CPU_CLK_UNHALTED:u");
	ck_assert(info->period == 90000 && info->user && !info->kernel && info->levels_given);
}
END_TEST

TEST(alias_brings_its_unit_its_scale_and_its_cpus)
{
	g_auto(FakeSysfs) sysfs = fake_sysfs_new();
	g_autoptr(TallyEvent) event = fake_sysfs_parse(&sysfs, "power/energy-pkg/");
	const TallyEventInfo *info = tally_event_info(event);
	ck_assert_str_eq(info->unit, "Joules");
	ck_assert_double_eq(info->scale, 2.5e-10);
	g_autofree char *cpus = tally_cpus_format(info->cpus);
	ck_assert_str_eq(cpus, "0,4");
	ck_assert(!info->hardware);
}
END_TEST

TEST(tracepoint_is_found_by_its_path)
{
	g_auto(FakeSysfs) sysfs = fake_sysfs_new();
	g_autoptr(TallyEvent) named = fake_sysfs_parse(&sysfs, "sched:sched_switch");
	static const char *const endings[] = { "", "/", "/id" };
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *path = g_strconcat(
			sysfs.root, "/kernel/tracing/events/sched/sched_switch", endings[i], NULL);
		g_autoptr(TallyEvent) event = fake_sysfs_parse(&sysfs, path);
		ck_assert(tally_event_equal(event, named));
		ck_assert_str_eq(tally_event_info(event)->label, "sched:sched_switch");
	}
}
END_TEST

/* Each event's name and the index of its leader. */
static char *describe(const TallyEventList *list)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < tally_event_list_count(list); i++)
		g_string_append_printf(text, "%s%s@%zu", i ? " " : "",
				       tally_event_info(tally_event_list_get(list, i))->name,
				       tally_event_list_leader(list, i));
	return g_string_free(text, FALSE);
}

TEST(lists_split_outside_terms_and_braces)
{
	static const char *const cases[][2] = {
		{ "cs, { faults,cs:k }:u ,", "cs@0 faults:u@1 cs:uk@1" },
		{ "mem:0x10/8:w,cpu_core/event=1,umask=2/,uprobe:/bin/sh:8/period=2,freq=3/,cs",
		  "mem:0x10/8:w@0 cpu_core/event=1,umask=2/@1 uprobe:/bin/sh:0x8/freq=3/@2 cs@3" },
		{ "TIMER:1000,{faults:10}:u", "TIMER:1000@0 faults/period=10/u@1" },
		{ "{cs,faults}:D", "cs:D@0 faults@0" },
		{ "cycles:u", "cpu_atom/cycles/u@0 cpu_core/cycles/u@1" },
		{ "{LLC-loads,cs}", "cpu_atom/LLC-loads/@0 cs@0 cpu_core/LLC-loads/@2 cs@2" },
		{ "cs,{faults", "" },
		{ "cs,{faults,{cs}}", "" },
		{ "cs}", "" },
		{ "cs,,faults", "" },
		{ "cs,{}", "" },
		{ "cs,nothing", "" },
	};
	g_auto(FakeSysfs) sysfs = fake_sysfs_new();
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(TallyEventList) list = tally_event_list_new();
		ck_assert(tally_event_list_parse(list, cases[i][0], &sysfs.options, NULL) ==
			  (cases[i][1][0] != '\0'));
		g_autofree char *text = describe(list);
		ck_assert_str_eq(text, cases[i][1]);
	}
}
END_TEST

TEST(input_past_the_limits_is_refused)
{
	g_autofree char *long_name = g_strnfill(1 << 20, 'x');
	TallyError error;
	ck_assert(!tally_event_parse(long_name, NULL, &error));
	ck_assert_ptr_nonnull(strstr(error.message, "at most 1000 bytes"));

	g_autoptr(GString) many = g_string_new(NULL);
	for (int i = 0; i < 1025; i++)
		g_string_append(many, "cs,");
	g_autoptr(TallyEventList) list = tally_event_list_new();
	ck_assert(!tally_event_list_parse(list, many->str, NULL, &error));
	ck_assert_ptr_nonnull(strstr(error.message, "at most 1024 events"));
}
END_TEST

static void collect_name(void *names, const TallyCatalogEntry *entry)
{
	if (!strstr(entry->name, "chosen"))
		g_ptr_array_add(names, g_strdup(entry->name));
}

static char *decorate(GRand *random, const char *name)
{
	static const char *const modifiers[] = { "u", "k", "hk", "pp", "uG", "HI", "D", "GH" };
	g_autoptr(GString) text = g_string_new(name);
	if (g_rand_boolean(random)) {
		bool has_terms = g_str_has_suffix(name, "/");
		g_string_truncate(text, text->len - has_terms);
		g_string_append_printf(text, "%c%s=%d/", has_terms ? ',' : '/',
				       g_rand_boolean(random) ? "period" : "freq",
				       g_rand_int_range(random, 1, 1 << 30));
	}
	if (g_rand_boolean(random))
		g_string_append_printf(text, ":%s", modifiers[g_rand_int(random) % 8]);
	return g_strdup_printf("{%s}:%s", text->str, g_rand_boolean(random) ? "" : "u");
}

TEST(names_parse_back_to_equal_events)
{
	static const char *const others[] = { "r1a8",
					      "11:2",
					      "mem:0x10/1:w",
					      "INST_RETIRED",
					      "power//",
					      "uprobe:/bin/sh:main",
					      "cpu_core/event=3,name=mine/" };
	g_auto(FakeSysfs) sysfs = fake_sysfs_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	ck_assert(tally_catalog_events(~TALLY_KIND_CPU, &sysfs.options, collect_name, names, NULL));
	ck_assert_uint_eq(names->len, 12 + 10 + 7 * 3 * 2 + 4 + 2);
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		g_ptr_array_add(names, g_strdup(others[i]));

	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	for (guint round = 0; round < 10 * names->len; round++) {
		g_autofree char *text = decorate(random, names->pdata[round % names->len]);
		g_autoptr(TallyEventList) list = tally_event_list_new();
		TallyError error;
		ck_assert_msg(tally_event_list_parse(list, text, &sysfs.options, &error), "%s",
			      error.message);
		for (size_t i = 0; i < tally_event_list_count(list); i++) {
			const TallyEvent *event = tally_event_list_get(list, i);
			const char *name = tally_event_info(event)->name;
			g_autoptr(TallyEvent) again = fake_sysfs_parse(&sysfs, name);
			ck_assert_msg(tally_event_equal(event, again), "%s became %s", text, name);
			ck_assert_str_eq(tally_event_info(again)->name, name);
		}
	}
}
END_TEST
