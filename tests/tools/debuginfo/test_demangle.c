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

TEST(name_that_doubles_at_every_step_stays_mangled)
{
	g_autoptr(GString) name = g_string_new("_Z1fI1AIiiE");
	for (int last = '1'; last <= 'Z'; last = last == '9' ? 'A' : last + 1)
		g_string_append_printf(name, "S0_IS%c_S%c_E", last, last);
	g_string_append(name, "Evv");
	expect(name->str, NAMES_SYMTAB, name->str);
	expect("_Z1fI1AIiiES0_IS1_S1_EEvv", NAMES_SYMTAB,
	       "f<A<int, int>, A<A<int, int>, A<int, int> > >");
}
END_TEST
