#include "libsample/image/long_name.h"
#include "tests/unit.h"
#include "tools/debuginfo/demangle.h"

#include <glib.h>

static void expect(const char *name, NameSource source, const char *expected)
{
	g_autofree char *found = demangle(name, source);
	ck_assert_str_eq(found, expected);
}

TEST(cpp_and_rust_are_demangled)
{
	expect("_ZNSt6vectorIiSaIiEE9push_backERKi", NAMES_SYMTAB,
	       "std::vector<int, std::allocator<int> >::push_back");
	expect("_ZN4core3fmt5write17h0123456789abcdefE", NAMES_SYMTAB, "core::fmt::write");
	expect("_ZN20$LT$a..B$u20$as$GT$_1f17h0123456789abcdefE.cold", NAMES_SYMTAB,
	       "<a::B as>_::f.cold");
	expect("_RINvCs1234_1a1fAhj2_EB2_", NAMES_SYMTAB, "a::f::<[u8; 2]>");
	expect("_Zebra", NAMES_SYMTAB, "_Zebra");
}
END_TEST

TEST(suffixes_that_differ_between_builds_are_dropped)
{
	expect("_ZN1a1f17h0123456789abcdefE.llvm.123", NAMES_SYMTAB, "a::f");
	expect("_RNvCs1234_1a1f.llvm.456", NAMES_SYMTAB, "a::f");
	expect("_ZL1fv.lto_priv.0.cold", NAMES_SYMTAB, "f.cold");
	expect("f.part.0", NAMES_SYMTAB, "f.part.0");
	expect("memcpy@@GLIBC_2.14", NAMES_SYMTAB, "memcpy");
	expect("_Znwm@plt", NAMES_PLT, "operator new@plt");
	expect("runtime.memmove.abi0", NAMES_SYMTAB, "runtime.memmove");
}
END_TEST

TEST(tiers_of_one_function_have_one_name)
{
	expect("JS:~f /a@b.js:1:2", NAMES_PERF_MAP, "JS:f /a@b.js:1:2");
	expect("JS:*f /a@b.js:1:2", NAMES_JITDUMP, "JS:f /a@b.js:1:2");
	expect("LazyCompile:^f", NAMES_PERF_MAP, "JS:f");
}
END_TEST

TEST(d_is_demangled_without_parameters)
{
	expect("_D4shop6Basket5totalMFmZv", NAMES_SYMTAB, "shop.Basket.total");
	expect("_D4shop6Basket4sizeMxFZm.part.0", NAMES_SYMTAB, "shop.Basket.size.part.0");
	expect("_D4shop__T3sumTiZQhFNaNbNiNfiZi", NAMES_SYMTAB, "shop.sum!(int).sum");
	expect("_D4shop5applyFDFiZiZv@plt", NAMES_PLT, "shop.apply@plt");
	expect("_Dmain", NAMES_SYMTAB, "D main");
	expect("_DYNAMIC", NAMES_SYMTAB, "_DYNAMIC");
}
END_TEST

TEST(ada_is_demangled_only_where_it_is_known_to_be_ada)
{
	expect("shop__basket__total", NAMES_GNAT, "shop.basket.total");
	expect("shop__total__2.cold", NAMES_GNAT, "shop.total.cold");
	expect("shop__Oadd", NAMES_GNAT, "shop.\"+\"");
	expect("shop___elabb", NAMES_GNAT, "shop'Elab_Body");
	expect("_ada_main", NAMES_SYMTAB, "main");
	expect("evsel__open", NAMES_SYMTAB, "evsel__open");
	expect("shop__Unknown", NAMES_GNAT, "shop__Unknown");
	expect("aSO__aSO__aSO__aSO__aSO__aSO", NAMES_GNAT, "aSO__aSO__aSO__aSO__aSO__aSO");
}
END_TEST

TEST(java_and_ocaml_are_demangled)
{
	expect("Ljava/lang/StringLatin1;equals([B[B)Z", NAMES_JITDUMP,
	       "java.lang.StringLatin1.equals");
	expect("Lshop/Cart$Line;<init>(Ljava/lang/String;J)V", NAMES_SYMTAB,
	       "shop.Cart$Line.<init>");
	expect("_ZN4java4lang6String8hashCodeEJiv", NAMES_SYMTAB, "java.lang.String.hashCode");
	expect("Load;store(x)", NAMES_PERF_MAP, "Load;store(x)");
	expect("int shop.Cart.total(int)", NAMES_PERF_MAP, "int shop.Cart.total(int)");
	expect("camlStdlib__List__map_270", NAMES_SYMTAB, "Stdlib.List.map_270");
	expect("camlShop.$2b$2b_31", NAMES_SYMTAB, "Shop.++_31");
	expect("camlShop__a$00b", NAMES_SYMTAB, "Shop.a$00b");
	expect("caml_alloc", NAMES_SYMTAB, "caml_alloc");
	expect("_GLOBAL__I__Z1fv", NAMES_SYMTAB, "global constructors keyed to f()");
}
END_TEST

static char *repeated(const char *start, const char *part, size_t count, const char *end)
{
	GString *text = g_string_new(start);
	while (count--)
		g_string_append(text, part);
	return g_string_free(g_string_append(text, end), FALSE);
}

static char *demangled_method(const char *start, size_t tags, const char *end)
{
	g_autofree char *name = repeated(start, "20OptionOfTheSolverTag", tags, end);
	return demangle(name, NAMES_SYMTAB);
}

TEST(long_name_is_demangled_whole)
{
	g_autofree char *found = demangled_method("_ZN6SolverIJ", 700, "EE3runEv");
	g_autofree char *expected =
		repeated("Solver<", "OptionOfTheSolverTag, ", 699, "OptionOfTheSolverTag>::run");
	ck_assert(g_str_equal(found, expected));
}
END_TEST

TEST(names_past_the_limit_are_readable_and_stay_apart)
{
	/* A method, and a lambda in one. They differ further from their end than is kept of it. */
	static const char *const starts[] = { "_ZN6SolverIJ", "_ZZN6SolverIJ" };
	g_autofree char *one = repeated("1a", "3Tag", 50, "EE3runEv");
	g_autofree char *two = repeated("1b", "3Tag", 50, "EE3runEv");
	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
		g_autofree char *first = demangled_method(starts[i], 5000, one);
		g_autofree char *second = demangled_method(starts[i], 5000, two);
		ck_assert(g_str_has_prefix(first, "Solver<OptionOfTheSolverTag, OptionOfThe"));
		ck_assert(strstr(first, "3runEv#") && strlen(first) < LONG_NAME_MAX_KEPT);
		ck_assert(!g_str_equal(first, second));
	}
}
END_TEST

TEST(list_longer_than_libiberty_prints_keeps_its_start)
{
	g_autofree char *name = repeated("_ZN6SolverIJ", "3Tag", 2000, "EE3runEv");
	g_autofree char *found = demangle(name, NAMES_SYMTAB);
	ck_assert(g_str_has_prefix(found, "Solver<Tag, Tag, ") && strstr(found, "3runEv#"));
}
END_TEST

/* The last of its types has 2^35 parts. */
static char *doubling_name(const char *start, const char *end)
{
	GString *name = g_string_new(start);
	for (int last = '1'; last <= 'Y'; last = last == '9' ? 'A' : last + 1)
		g_string_append_printf(name, "S0_IS%c_S%c_E", last, last);
	return g_string_free(g_string_append(name, end), FALSE);
}

TEST(name_that_doubles_at_every_step_keeps_its_start)
{
	expect("_Z1fI1AIiiES0_IS1_S1_EEvv", NAMES_SYMTAB,
	       "f<A<int, int>, A<A<int, int>, A<int, int> > >");
	g_autofree char *name = doubling_name("_Z1fI1AIiiE", "Evv");
	g_autofree char *found = demangle(name, NAMES_SYMTAB);
	ck_assert(g_str_has_prefix(found, "f<A<int, int>, A<A<int, int>, A<int, int> >, "));
	ck_assert_uint_lt(strlen(found), LONG_NAME_MAX_KEPT);
}
END_TEST

TEST(names_that_libiberty_would_never_finish_are_given_up)
{
	char *names[] = {
		doubling_name("_Z1fIDpFv1AIiiE", "EEvv"), /* a search for a pack */
		repeated("_Z1fIN", "cvT_IN", 60, ""),	  /* backtracking */
		g_strdup(
			"_RNvMINvCs1_1a1bFGzzzzzzzzzz_EuEu1f"), /* lifetimes that are not printed */
		repeated("_D1a", "FS1a", 60, ""),		/* backtracking */
		repeated("_Z1fI", "P", 16000, "iEvv"),		/* depth */
		repeated("_Z1fI", "1aIRT_E", 2000, "Evv"),	/* a square of stack */
	};
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *name = names[i], *found = demangle(name, NAMES_SYMTAB);
		ck_assert_msg(g_str_equal(found, name) || strstr(found, LONG_NAME_GAP),
			      "name %zu became %.80s", i, found);
	}
}
END_TEST
