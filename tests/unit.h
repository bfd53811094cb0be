/* Unit tests register themselves: write TEST(behaviour) { ... } and list the file in a local.am. */
#pragma once

#include <check.h>

typedef struct {
	const char *file;
	const TTest *const *test;
} UnitTest;

/* The linker gathers the entries of all files in one section, which the runner walks. */
#define TEST(name)                                                                              \
	static const TTest *name;                                                               \
	static const UnitTest name##_entry = { __FILE__, &(name) };                             \
	static const UnitTest *const name##_link __attribute__((used, section("unit_tests"))) = \
		&name##_entry;                                                                  \
	START_TEST(name)

/* Fails with the error's own message. */
#define ck_assert_no_error(error) ck_assert_msg(!(error), "%s", (error) ? (error)->message : "")
