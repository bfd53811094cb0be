#include "tools/views/report/resident_table.h"

#include "tools/cli/amount.h"
#include "tools/cli/text_table.h"
#include "tools/profile/counters.h"

enum {
	MOST_TOUCHING = 5,
	/* A process is also listed if it has over a tenth of the gains of all that still run. */
	NOTABLE_PART = 10,
};

static int64_t lasting_gain(const ProfileResident *resident)
{
	return resident->exited ? 0 : MAX(resident->change, 0);
}

static void add_resident(TextTable *table, const ProfileResident *resident)
{
	text_table_cell(table, STYLE_PLAIN, "%s", resident->name ?: UNKNOWN_NAME);
	text_table_cell(table, STYLE_PLAIN, "%u", resident->pid);
	text_table_cell(table, STYLE_PLAIN, "%s", amount_bytes((double)resident->touched).text);
	if (resident->is_measured)
		text_table_cell(table, STYLE_PLAIN, "%c%s", resident->change < 0 ? '-' : '+',
				amount_bytes((double)ABS(resident->change)).text);
	else
		text_table_cell(table, STYLE_DIM, "-");
	text_table_cell(table, STYLE_DIM, "%s", resident->exited ? "then it ended" : "");
}

void resident_table_print(const Profile *profile, Terminal *terminal)
{
	const ProfileResident *all = (const ProfileResident *)profile->residents->data;
	size_t count = profile->residents->len;
	if (!count)
		return;
	int64_t gains = 0;
	for (size_t i = 0; i < count; i++)
		gains += lasting_gain(&all[i]);
	g_autoptr(TextTable) table = text_table_new();
	text_table_column(table, (TextColumn){ .heading = "process" });
	text_table_column(table, (TextColumn){ "pid", .right = true });
	text_table_column(table, (TextColumn){ "touched", .right = true });
	text_table_column(table, (TextColumn){ "resident", .right = true });
	text_table_column(table, (TextColumn){ .optional = true });
	for (size_t i = 0; i < count; i++)
		if (i < MOST_TOUCHING || lasting_gain(&all[i]) > gains / NOTABLE_PART)
			add_resident(table, &all[i]);
	fputc('\n', terminal->out);
	text_table_print(table, terminal);
	terminal_paragraph(terminal, STYLE_DIM, 0,
			   "Memory that was touched and did not stay resident was given back.");
}

void resident_table_set(json_object *document, const Profile *profile)
{
	if (!(profile->detail.flags & DETAIL_RESIDENTS) ||
	    profile_find_event(profile, GROWTH_EVENT) == NO_INDEX)
		return;
	json_object *array = json_set_array(document, "resident");
	for (size_t i = 0; i < profile->residents->len; i++) {
		const ProfileResident *resident =
			&g_array_index(profile->residents, ProfileResident, i);
		json_object *entry = json_object_new_object();
		json_set_text(entry, "host", resident->host);
		json_set_text(entry, "process", resident->name);
		json_set_count(entry, "pid", resident->pid);
		json_set_count(entry, "touched", resident->touched);
		json_set(entry, "change",
			 resident->is_measured ? json_object_new_int64(resident->change) : NULL);
		json_set(entry, "ended", json_object_new_boolean(resident->exited));
		json_object_array_add(array, entry);
	}
}
