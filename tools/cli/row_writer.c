#include "tools/cli/row_writer.h"

#include "tools/cli/printable.h"

struct RowWriter {
	FILE *out;
	Format format;
	GStrv fields;
	bool has_rows;
};

static const char *as_line(json_object *value)
{
	return json_object_to_json_string_ext(value, JSON_C_TO_STRING_SPACED |
							     JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void write_json_head(FILE *out, json_object *head)
{
	fputs("{\n", out);
	json_object_iter field;
	json_object_object_foreachC(head, field)
	{
		fprintf(out, "  \"%s\": %s,\n", field.key, as_line(field.val));
	}
	fputs("  \"rows\": [", out);
}

RowWriter *row_writer_open(FILE *out, Format format, json_object *head, const char *const *fields)
{
	RowWriter *writer = g_new(RowWriter, 1);
	*writer = (RowWriter){ .out = out, .format = format, .fields = g_strdupv((char **)fields) };
	if (format == FORMAT_CSV) {
		g_autofree char *line = g_strjoinv(",", writer->fields);
		fprintf(out, "%s\n", line);
	} else {
		g_autoptr(json_object) document =
			head ? json_object_get(head) : json_document_new();
		write_json_head(out, document);
	}
	return writer;
}

void row_writer_close(RowWriter *writer)
{
	if (writer->format == FORMAT_JSON)
		fputs(writer->has_rows ? "\n  ]\n}\n" : "]\n}\n", writer->out);
	g_strfreev(writer->fields);
	g_free(writer);
}

static void write_csv_value(FILE *out, json_object *value)
{
	if (!value)
		return;
	g_autofree char *text = text_as_printable(json_object_get_string(value));
	bool is_formula = json_object_is_type(value, json_type_string) && strspn(text, "=+-@");
	/* Spreadsheets of some locales split at semicolons. */
	const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
	fprintf(out, "%s%s", quote, is_formula ? "'" : "");
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	fputs(quote, out);
}

void row_writer_add(RowWriter *writer, json_object *row)
{
	if (writer->format == FORMAT_CSV) {
		for (char **field = writer->fields; *field; field++) {
			write_csv_value(writer->out, json_object_object_get(row, *field));
			fputc(field[1] ? ',' : '\n', writer->out);
		}
	} else {
		fprintf(writer->out, "%s\n    %s", writer->has_rows ? "," : "", as_line(row));
	}
	writer->has_rows = true;
	json_object_put(row);
}
