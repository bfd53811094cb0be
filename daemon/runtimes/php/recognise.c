/*
 * Recognises PHP by the symbols that it exports for extensions, and its version by the text of its
 * HTTP header.
 */
#include "daemon/runtimes/elf_lookup.h"
#include "daemon/runtimes/php/php.h"

enum {
	LOOP,
	GLOBALS, /* a thread-safe build has none */
	FRAMELESS_FUNCTIONS,
	COMPILE_FILE,
	SYMBOL_COUNT
};

static const char *const symbol_names[SYMBOL_COUNT] = {
	[LOOP] = "execute_ex",
	[GLOBALS] = "executor_globals",
	[FRAMELESS_FUNCTIONS] = "zend_flf_functions",
	[COMPILE_FILE] = "zend_compile_file",
};

/* As tests/daemon/runtimes/php/print_layout.c prints them, for x86-64 and arm64 alike. */
static const PhpLayout layouts[] = {
	{ 1, 488, 68, 72, 144, 152, 56, 152, 184 },  { 2, 488, 80, 88, 152, 160, 56, 152, 184 },
	{ 3, 488, 76, 80, 144, 152, 56, 152, 184 },  { 4, 488, 96, 104, 168, 176, 56, 152, 184 },
	{ 5, 512, 96, 104, 168, 176, 56, 152, 184 },
};

const PhpLayout *php_layout_find(unsigned minor)
{
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (layouts[i].minor == minor)
			return &layouts[i];
	return NULL;
}

static const PhpLayout *layout_of(const char *version)
{
	/* Before its first release, a version still moves things. */
	if (!g_regex_match_simple("^8\\.[0-9]\\.(?!0(alpha|beta|-dev))", version, G_REGEX_RAW, 0))
		return NULL;
	return php_layout_find(version[2] - '0');
}

bool php_recognise(const ElfFile *file, Interpreter *interpreter)
{
	Extent symbols[SYMBOL_COUNT];
	if (!elf_lookup_symbols(file, SHT_DYNSYM, symbol_names, SYMBOL_COUNT, symbols) ||
	    !symbols[COMPILE_FILE].start)
		return false;
	char version[16];
	const PhpLayout *layout =
		elf_lookup_text_after(file, "X-Powered-By: PHP/", version, sizeof version)
			? layout_of(version)
			: NULL;
	if (layout && symbols[GLOBALS].start)
		interpreter->target.php =
			(PhpTarget){ symbols[GLOBALS].start, symbols[FRAMELESS_FUNCTIONS].start,
				     *layout };
	else
		g_snprintf(interpreter->refusal, sizeof interpreter->refusal,
			   "This build of PHP has native frames only: tally reads %s.",
			   layout ? "those that are not thread-safe (ZTS)"
				  : "the releases from 8.1 to 8.5");
	interpreter->loop[0] = symbols[LOOP];
	interpreter->loop[1] = elf_lookup_cold_part(file, symbols[LOOP]);
	interpreter->jumps_to_generated_code = true;
	return true;
}
