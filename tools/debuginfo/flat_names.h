/*
 * Manglings that only spell a path in other characters. Each call gives the name without
 * parameters, to be freed, or NULL for one of another form.
 */
#pragma once

/* shop__total. Most C names have that form too, so ask only where the language is known. */
char *ada_name_decode(const char *mangled);

/* Lshop/Basket;total(J)V, as perf's agent for the JVM writes it. */
char *java_name_decode(const char *mangled);

/* camlShop__total_271, or since OCaml 5.1 camlShop.total_271. */
char *ocaml_name_decode(const char *mangled);
