#include "tools/formats/import/import.h"

#include "daemon/collect/named_image.h"
#include "tools/cli/temporary.h"
#include "tools/formats/import/folded_import.h"
#include "tools/formats/import/oprofile_import.h"
#include "tools/formats/import/perf_import.h"

#include <errno.h>

enum {
	MAGIC_SIZE = 8
};

typedef bool Importer(Import *import, GError **error);

#define UNPACK(program) "it is compressed: unpack it with " program " first"

/* Whatever starts with none of these is taken for folded stacks. */
static const struct {
	const char *magic;
	Importer *importer;
	const char *refusal;
} kinds[] = {
	{ "PERFILE2", perf_import, NULL },
	{ "2ELIFREP", NULL,
	  "it is a perf.data from a big-endian machine, which tally cannot read" },
	{ "PERFFILE", NULL,
	  "it is a perf.data in the format of Linux 3.3, which tally cannot read" },
	{ "DAE\n\x13", NULL, "it is one of OProfile's sample files: name the session's directory" },
	{ "TALLYARC", NULL, "it is tally's own archive, which every command reads with -d FILE" },
	{ "\177ELF", NULL, "it is a program, not a profile: try tally record" },
	{ "\x1f\x8b", NULL,
	  UNPACK("gzip") " (if it is pprof, tally writes that but does not read it)" },
	{ "\x28\xb5\x2f\xfd", NULL, UNPACK("zstd") },
	{ "\3757zXZ", NULL, UNPACK("xz") },
	{ "BZh", NULL, UNPACK("bzip2") },
};

Writer *import_writer_new(Import *import, const Header *header)
{
	WriterOptions options = { .find_functions = named_image_functions, .data = import->names };
	return writer_new(import->session, header, &options);
}

bool import_close_writer(Import *import, Writer *writer, const char *source, GError **error)
{
	writer_set_fact(writer, FACT_SOURCE, source);
	for (size_t i = 0; i < import->notes->len; i++)
		writer_add_note(writer, import->notes->pdata[i]);
	if (!writer_close(writer, false, error))
		return false;
	import->totals = writer_totals(writer);
	if (import->totals.lost[LOSS_DISK])
		return import_fail(error, "some samples could not be written: is the disk full?");
	return import->totals.samples > 0 || import_fail(error, "it holds no samples");
}

void import_note(Import *import, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_ptr_array_add(import->notes, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

static Importer *recognise_file(FILE *file, GError **error)
{
	char start[MAGIC_SIZE + 1] = "";
	size_t size = fread(start, 1, MAGIC_SIZE, file);
	if (size == 0) {
		import_fail(error, "%s", ferror(file) ? g_strerror(errno) : "it is empty");
		return NULL;
	}
	while (size > 0)
		ungetc((unsigned char)start[--size], file);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (!g_str_has_prefix(start, kinds[i].magic))
			continue;
		if (kinds[i].refusal)
			import_fail(error, "%s", kinds[i].refusal);
		return kinds[i].importer;
	}
	return folded_import;
}

static Importer *open_input(Import *import, GError **error)
{
	if (g_str_equal(import->path, "-"))
		import->file = stdin;
	else if (g_file_test(import->path, G_FILE_TEST_IS_DIR))
		return oprofile_import;
	else
		import->file = fopen(import->path, "re");
	if (import->file)
		return recognise_file(import->file, error);
	import_fail(error, "%s", g_strerror(errno));
	return NULL;
}

/* Opens a staged session. If a signal ends the process, what was staged is removed. */
static Temporary *open_session(Import *import, const char *directory, GError **error)
{
	g_auto(SignalDelay) delay G_GNUC_UNUSED = signal_delay_begin();
	bool is_new = !g_file_test(directory, G_FILE_TEST_EXISTS);
	import->session = session_open(directory, SESSION_STAGED, error);
	return import->session ? temporary_staging_new(directory, is_new) : NULL;
}

static bool commit(Import *import, GError **error)
{
	return (import->options->append || session_retire(import->session, error)) &&
	       session_commit(import->session, error);
}

static void import_clear(Import *import)
{
	g_string_chunk_free(import->names);
	if (import->file && import->file != stdin)
		fclose(import->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

bool import_path(const char *path, const char *directory, const ImportOptions *options,
		 WriterTotals *totals, GPtrArray *notes, GError **error)
{
	g_auto(Import) import = {
		.options = options, .path = path, .notes = notes, .names = g_string_chunk_new(4096)
	};
	Importer *importer = open_input(&import, error);
	Temporary *staged = importer ? open_session(&import, directory, error) : NULL;
	bool imported = staged && importer(&import, error);

	g_auto(SignalDelay) delay G_GNUC_UNUSED = signal_delay_begin();
	imported = imported && commit(&import, error);
	g_clear_pointer(&staged, temporary_free);
	session_close(import.session);
	if (imported) {
		*totals = import.totals;
		return true;
	}
	g_prefix_error(error, "cannot import %s: ", import.file == stdin ? "standard input" : path);
	return false;
}
