/* Untrusted bytes (names, paths) as text that is safe to show. */
#pragma once

/* Bytes that are not UTF-8 become \xNN. For formats that quote control characters themselves. */
char *text_as_utf8(const char *bytes);

/*
 * As text_as_utf8(), but control characters and those that reorder text become \xNN too. For
 * terminals.
 */
char *text_as_printable(const char *bytes);

/* Quoted only if a shell needs that. For commands that are shown to be pasted. */
char *text_as_shell_word(const char *bytes);
