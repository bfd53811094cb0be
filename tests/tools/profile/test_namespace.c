#include "tests/unit.h"
#include "tools/profile/namespace.h"

#include <glib.h>

static void check_namespace(const char *name, const char *file, const char *expected)
{
	g_autofree char *found = namespace_of(name, file);
	ck_assert_pstr_eq(found, expected);
}

TEST(a_compiled_name_gives_its_outermost_scope_or_package)
{
	check_namespace("std::vector<shop::Item>::push_back", NULL, "std");
	check_namespace("(anonymous namespace)::parse", NULL, "(anonymous namespace)");
	check_namespace("tokio::runtime::task::poll::{{closure}}", NULL, "tokio");
	check_namespace("<serde_json::Value as core::fmt::Debug>::fmt", NULL, "serde_json");
	check_namespace("net/http.(*conn).serve", NULL, "net/http");
	check_namespace("github.com/lib/pq.(*conn).query", NULL, "github.com/lib/pq");
	check_namespace("main.work.func1", NULL, "main");
	check_namespace("int java.util.HashMap.size()", NULL, "java.util");
	check_namespace("Ljava/util/HashMap;::size", NULL, "java.util");
}
END_TEST

TEST(a_function_of_c_has_none)
{
	check_namespace("memcpy", NULL, NULL);
	check_namespace("parse.part.0", NULL, NULL);
	check_namespace("inner.1", NULL, NULL);
	check_namespace("sort<shop::Item>", NULL, NULL);
}
END_TEST

TEST(a_script_gives_its_package_or_module)
{
	check_namespace("Flask.run", "/srv/lib/python3.11/site-packages/flask/app.py", "flask");
	check_namespace("dumps", "/usr/lib/python3.11/json/__init__.py", "json");
	check_namespace("_find_and_load", "<frozen importlib._bootstrap>", "importlib");
	check_namespace("Cart.total", "/srv/shop/cart.py", "cart");
	check_namespace("Layer.handle", "/srv/node_modules/express/lib/layer.js", "express");
	check_namespace("parse", "/srv/node_modules/a/node_modules/@b/c/x.js", "@b/c");
	check_namespace("readFileSync", "node:fs", "node:fs");
	check_namespace("shop.cart.Cart.total", "Cart.java", "shop.cart");
	check_namespace("Shop\\Model\\Cart::total", "/srv/src/Cart.php", "Shop");
	check_namespace("render", "/srv/index.php", "index");
}
END_TEST
