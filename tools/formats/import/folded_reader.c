#include "tools/formats/import/folded_reader.h"

#include "tools/formats/import/import_error.h"

#include <errno.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MAX_COUNT 1e15

struct FoldedReader {
	FILE *file;
	const char *wide_encoding; /* NULL for UTF-8, or whatever bytes names are made of */
	GString *line;
	GPtrArray *frames;
	uint64_t line_number;
	int last_unit;
};

FoldedReader *folded_reader_new(FILE *file)
{
	FoldedReader *reader = g_new0(FoldedReader, 1);
	reader->file = file;
	reader->line = g_string_new(NULL);
	reader->frames = g_ptr_array_new();

	int first = getc(file), second = getc(file);
	if (first == 0xff && second == 0xfe) {
		reader->wide_encoding = "UTF-16LE";
	} else if (first == 0xfe && second == 0xff) {
		reader->wide_encoding = "UTF-16BE";
	} else {
		ungetc(second, file);
		ungetc(first, file);
	}
	return reader;
}

void folded_reader_free(FoldedReader *reader)
{
	g_string_free(reader->line, true);
	g_ptr_array_unref(reader->frames);
	g_free(reader);
}

/* Appends one byte, or two for UTF-16, and gives their value. */
static int read_unit(FoldedReader *reader)
{
	int unit = getc_unlocked(reader->file);
	if (unit == EOF)
		return EOF;
	g_string_append_c(reader->line, unit);
	if (!reader->wide_encoding)
		return unit;
	int second = getc_unlocked(reader->file);
	if (second == EOF)
		return EOF;
	g_string_append_c(reader->line, second);
	return g_str_has_suffix(reader->wide_encoding, "LE") ? second << 8 | unit
							     : unit << 8 | second;
}

static bool decode_line(FoldedReader *reader, GError **error)
{
	g_autofree char *text = g_convert(reader->line->str, reader->line->len, "UTF-8",
					  reader->wide_encoding, NULL, NULL, NULL);
	if (!text)
		return import_fail(error, "it is not the UTF-16 that the file starts as");
	g_string_assign(reader->line, text);
	return true;
}

/* A line ends with LF, CR or both. */
static bool read_line(FoldedReader *reader, GError **error)
{
	g_string_truncate(reader->line, 0);
	reader->line_number++;
	int unit = read_unit(reader);
	if (unit == '\n' && reader->last_unit == '\r')
		unit = read_unit(reader);
	for (; unit != EOF && unit != '\n' && unit != '\r'; unit = read_unit(reader)) {
		if (unit == 0)
			return import_fail(error, "it is not text");
		if (reader->line->len > FOLDED_MAX_LINE)
			return import_fail(error, "it is longer than %d MiB",
					   FOLDED_MAX_LINE >> 20);
	}
	reader->last_unit = unit;
	if (ferror(reader->file))
		return import_fail(error, "%s", g_strerror(errno));
	return !reader->wide_encoding || decode_line(reader, error);
}

/* Cuts the last word off `line`, if that is a number and not all there is. */
static bool cut_count(char *line, double *count)
{
	char *word = line + strlen(line);
	while (word > line && !g_ascii_isspace(word[-1]) &&
	       !g_str_has_prefix(word - 1, NO_BREAK_SPACE))
		word--;
	if (word == line)
		return false;
	char *end = word - 1;
	word += !g_ascii_isspace(*end);
	if (!g_ascii_isdigit(*word) || word[strspn(word, "0123456789.eE+")])
		return false;
	*count = g_ascii_strtod(word, &word);
	if (*word)
		return false;
	*end = '\0';
	return true;
}

static bool parse_line(FoldedReader *reader, char *line, FoldedStack *stack, GError **error)
{
	double count;
	if (!cut_count(line, &count))
		return import_fail(
			error, "it does not end with a space and a count, as in 'main;work 12'");
	if (count > MAX_COUNT)
		return import_fail(error, "its count is above %.0e", MAX_COUNT);
	if (count != (double)(uint64_t)count)
		return import_fail(error, "its count, %g, is not a whole number", count);

	g_ptr_array_set_size(reader->frames, 0);
	for (char *frame; (frame = strsep(&line, ";"));)
		if (*g_strstrip(frame))
			g_ptr_array_add(reader->frames, frame);
	*stack = (FoldedStack){ (char **)reader->frames->pdata, reader->frames->len, count };
	return stack->depth > 0 || import_fail(error, "it has a count but no frames");
}

/* Frames and thread names may start with '#' too, but then no space follows. */
static bool is_comment(const char *line)
{
	return line[0] == '#' && (line[1] == ' ' || !strchr(line, ' '));
}

/* Leaves the depth at 0 for a line that holds no stack. */
static bool read_stack(FoldedReader *reader, FoldedStack *stack, GError **error)
{
	if (!read_line(reader, error))
		return false;
	char *line = reader->line->str;
	if (g_str_has_prefix(line, UTF8_MARK))
		line += strlen(UTF8_MARK);
	return !*g_strstrip(line) || is_comment(line) || parse_line(reader, line, stack, error);
}

bool folded_reader_next(FoldedReader *reader, FoldedStack *stack, GError **error)
{
	for (stack->depth = 0; stack->depth == 0 && reader->last_unit != EOF;) {
		if (!read_stack(reader, stack, error)) {
			g_prefix_error(error, "line %" G_GUINT64_FORMAT ": ", reader->line_number);
			return false;
		}
	}
	return stack->depth > 0;
}
