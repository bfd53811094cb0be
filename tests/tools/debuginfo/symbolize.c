/*
 * symbolize [OPTION...] ELF: names the hex addresses on stdin as a recording and then a report
 * would, one line of JSON each. It lets tests choose their addresses, which sampling does not.
 */
#include "libsample/image/function_table.h"
#include "tools/cli/command.h"
#include "tools/cli/printable.h"
#include "tools/debuginfo/debug_info.h"
#include "tools/debuginfo/demangle.h"
#include "tools/debuginfo/hints.h"

#include <inttypes.h>
#include <json.h>
#include <stdio.h>

static const Command command = { .name = "symbolize", .usage = "ELF", .takes_operands = true };

static json_object *text(const char *bytes)
{
	g_autofree char *valid = bytes ? text_as_utf8(bytes) : NULL;
	return valid ? json_object_new_string(valid) : NULL;
}

static void print_offset(FunctionTable *table, DebugImage *image, uint64_t offset)
{
	Function function = { 0 };
	if (!function_table_find(table, offset, &function) || !function.name)
		debug_image_function(image, offset, &function);
	g_autofree char *name = function.name ? demangle(function.name, function.source) : NULL;

	json_object *chain = json_object_new_array();
	const SourceFrame *frames;
	size_t count = debug_image_locate(image, offset, &frames);
	for (size_t i = 0; i < count; i++) {
		json_object *frame = json_object_new_array();
		json_object_array_add(frame, text(frames[i].function));
		json_object_array_add(frame, text(frames[i].file));
		json_object_array_add(frame, json_object_new_int64(frames[i].line));
		json_object_array_add(chain, frame);
	}

	json_object *row = json_object_new_object();
	json_object_object_add(row, "name", text(name));
	json_object_object_add(row, "symbol", text(function.name));
	json_object_object_add(row, "source", text(name_source_label(function.source)));
	json_object_object_add(row, "into", json_object_new_uint64(offset - function.start));
	json_object_object_add(row, "size", json_object_new_uint64(function.size));
	json_object_object_add(row, "chain", chain);
	json_object_object_add(row, "start_line",
			       json_object_new_int64(count ? frames[0].start_line : 0));
	puts(json_object_to_json_string(row));
	json_object_put(row);
}

static bool symbolize(const DebugOptions *options, const char *path, GError **error)
{
	g_autoptr(ElfFile) file = elf_file_open(path, 0, error);
	g_autoptr(DebugInfo) debug = file ? debug_info_new(options, error) : NULL;
	if (!debug)
		return false;
	g_autoptr(FunctionTable) table = function_table_new(file);
	DebugImage *image = debug_info_image(debug, elf_file_info(file));
	for (uint64_t address, offset; scanf("%" SCNx64, &address) == 1;)
		if (elf_file_offset_of(file, address, &offset))
			print_offset(table, image, offset);
	for (const char *const *note = debug_info_notes(debug); *note; note++)
		command_note(&command, "%s", *note);
	return true;
}

int main(int argc, const char **argv)
{
	DebugOptions options = { 0 };
	struct poptOption table[DEBUG_OPTION_TABLE_SIZE];
	debug_options_table(&options, table);
	g_auto(GStrv) operands = NULL;
	g_autoptr(GError) error = NULL;
	if (command_parse(&command, argc, argv, table, &operands, &error))
		symbolize(&options, operands[0], &error);
	debug_options_clear(&options);
	return command_finish(&command, error);
}
