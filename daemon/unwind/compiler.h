/* Turns one image's call frame information into rules, a page of its code at a time. */
#pragma once

#include "daemon/unwind/rule.h"
#include "libsample/image/unwind_entries.h"

typedef struct RuleCompiler RuleCompiler;

/* Reads the file's index of entries, so it may block. `file` must outlive the compiler. */
RuleCompiler *rule_compiler_new(const ElfFile *file);
void rule_compiler_free(RuleCompiler *compiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleCompiler, rule_compiler_free)

/* Adds the CFI from debug_frames_read(), which may be NULL. Call it before the first page. */
void rule_compiler_use_debug_frames(RuleCompiler *compiler, GBytes *frames);

/* Roughly how many bytes of heap the compiler holds. */
size_t rule_compiler_size(const RuleCompiler *compiler);

/*
 * The rules for the file offsets whose rule_page_number() is `number`. It reads the file, and never
 * fails: where a read fails, the rules end a walk as truncated. The page is one block of page->size
 * bytes without pointers. Free it with g_free(). If `number` is a rule_text_number(), the result is
 * a page of text.
 */
RulePage *rule_compiler_compile(const RuleCompiler *compiler, uint64_t number);
