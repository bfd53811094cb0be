/* Turns one image's call frame information into rules, a page of its code at a time. */
#pragma once

#include "daemon/unwind/rule.h"
#include "libsample/image/unwind_entries.h"

typedef struct RuleCompiler RuleCompiler;

/* Reads the file's index of entries, so it may block. `file` must outlive the compiler. */
RuleCompiler *rule_compiler_new(const ElfFile *file);
void rule_compiler_free(RuleCompiler *compiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleCompiler, rule_compiler_free)

/* Before the first page: more CFI, from debug_frames_read(). It may be NULL. */
void rule_compiler_use_debug_frames(RuleCompiler *compiler, GBytes *frames);

/* Roughly, its bytes on the heap. */
size_t rule_compiler_size(const RuleCompiler *compiler);

/*
 * The rules for the file offsets whose rule_page_number() is `number`. It reads the file, and
 * never fails: where that does, the rules end a walk as truncated. The page is one block of
 * page->size bytes that points to nothing. Free it with g_free(). A rule_text_number() gives a page
 * of text.
 */
RulePage *rule_compiler_compile(const RuleCompiler *compiler, uint64_t number);
