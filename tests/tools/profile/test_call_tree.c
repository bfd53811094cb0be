#include "tests/unit.h"
#include "tools/profile/call_tree.h"

static void set_path(CallPath *path, const char *letters)
{
	path->count = 0;
	for (; *letters; letters++)
		call_path_add(path, (uint32_t)*letters);
	path->self = path->count - 1;
	path->weight = (Weight){ 1, 1 };
}

static char *folded(const char *letters)
{
	g_auto(CallPath) path = { 0 };
	set_path(&path, letters);
	call_path_fold_recursion(&path);
	ck_assert_uint_eq(path.steps[path.self], letters[strlen(letters) - 1]);
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < path.count; i++)
		g_string_append_c(text, (char)path.steps[i]);
	return g_string_free(text, FALSE);
}

static char *random_letters(GRand *random, int longest)
{
	char *letters = g_strnfill(g_rand_int_range(random, 1, longest), 'a');
	for (char *at = letters; *at; at++)
		*at = (char)('a' + g_rand_int_range(random, 0, 4));
	return letters;
}

TEST(rounds_of_a_recursion_are_folded)
{
	static const char *const cases[][2] = { { "maaab", "mab" },
						{ "ababac", "abac" },
						{ "abcabcabcd", "abcd" },
						{ "abac", "abac" } };
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = folded(cases[i][0]);
		ck_assert_str_eq(text, cases[i][1]);
	}
}
END_TEST

TEST(folding_keeps_every_function_and_invents_no_call)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int round = 0; round < 2000; round++) {
		g_autofree char *letters = random_letters(random, 30);
		g_autofree char *text = folded(letters);
		ck_assert_uint_eq(strspn(letters, text), strlen(letters));
		for (const char *at = text; at[1]; at++)
			ck_assert_ptr_nonnull(memmem(letters, strlen(letters), at, 2));
	}
}
END_TEST

static bool fill_path(void *paths, size_t index, CallPath *path)
{
	set_path(path, ((GPtrArray *)paths)->pdata[index]);
	return true;
}

static int by_symbol(G_GNUC_UNUSED void *data, const CallNode *a, const CallNode *b)
{
	return (int)a->symbol - (int)b->symbol;
}

/* The nodes of at least that value, in order. */
static char *describe(const CallTree *tree, uint64_t least)
{
	GString *text = g_string_new(NULL);
	for (const CallNode *node = tree->nodes + 1; node < tree->nodes + tree->count; node++)
		if (node->total.value >= least)
			g_string_append_printf(text, "%c %d %d,", node->symbol,
					       (int)node->total.value, (int)node->self.value);
	return g_string_free(text, FALSE);
}

TEST(a_pruned_tree_is_small_and_has_the_same_heavy_nodes)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	while (paths->len < 10000)
		g_ptr_array_add(paths, random_letters(random, 20));
	TreePlan plan = { paths->len, fill_path, by_symbol, paths,
			  .most_nodes = CALL_TREE_MOST_NODES };
	g_autoptr(CallTree) whole = call_tree_grow(&plan);
	plan.most_nodes = whole->count / 100;
	ck_assert_ptr_null(call_tree_grow(&plan));
	plan.least_percent = 1;
	g_autoptr(CallTree) pruned = call_tree_grow(&plan);
	ck_assert(pruned->pruned);
	g_autofree char *expected = describe(whole, 100), *found = describe(pruned, 100);
	ck_assert_uint_gt(strlen(expected), 100);
	ck_assert_str_eq(found, expected);
}
END_TEST
