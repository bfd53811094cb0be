#include "tools/profile/unnamed_notes.h"

#include "tools/cli/amount.h"
#include "tools/debuginfo/hints.h"
#include "tools/profile/intern_table.h"
#include "tools/profile/symbols.h"

#define FEW_SAMPLES 5.0
#define NOTABLE_PERCENT 5.0

static const struct {
	const char *name;
	const char *cause;
	bool is_of_image; /* the advice differs from one image to the next */
	bool is_limit;	  /* a limit was hit, which is reported however little it left unnamed */
} reasons[UNNAMED_REASON_COUNT] = {
	[UNNAMED_UNKNOWN] = { "unknown", NULL, true },
	[UNNAMED_NO_SYMBOL] = { "no-symbol", "no symbol covers it", true },
	[UNNAMED_NOT_FOUND] = { "not-found", "its file was gone before it could be opened" },
	[UNNAMED_NO_PERMISSION] = { "no-permission", "permission to read its file was denied" },
	[UNNAMED_NO_DESCRIPTORS] = { "no-descriptors", "the limit on open files was reached",
				     .is_limit = true },
	[UNNAMED_FILE_SLOW] = { "file-slow", "its file system did not answer in time" },
	[UNNAMED_FILE_CHANGED] = { "file-changed", "its file was changed after it was mapped" },
	[UNNAMED_UNVERIFIED] = { "unverified",
				 "the file at its path could not be shown to be the one that ran" },
	[UNNAMED_NOT_ELF] = { "not-elf", "its file is no ELF file that can be read" },
	[UNNAMED_NO_MAP] = { "no-map", "it is generated, with no perf map or jitdump", true },
	[UNNAMED_NOT_IN_MAP] = { "not-in-map", "its perf map or jitdump does not list it", true },
	[UNNAMED_OVER_LIMIT] = { "over-limit",
				 "it is past the limit on functions that are read from one file",
				 .is_limit = true },
	[UNNAMED_KERNEL_HIDDEN] = { "kernel-hidden", "/proc/kallsyms hid its addresses" },
	[UNNAMED_READ_FAILED] = { "read-failed", "reading its file failed" },
	[UNNAMED_FOREIGN_MAP] = { "foreign-map", "its perf map belongs to another user", true },
};

const char *unnamed_reason_name(UnnamedReason reason)
{
	return reasons[reason].name;
}

/* The unnamed code of one reason, in one path or in several. */
typedef struct {
	uint64_t reason;
	const char *path; /* NULL for several */
	uint64_t value;
	uint32_t image; /* the image with the most unnamed code */
	uint32_t paths;
	uint64_t most;
} Unnamed;

static Unnamed *find(InternTable *table, uint64_t reason, const char *path)
{
	return intern_table_item(
		table, intern_table_add(table, &(Unnamed){ .reason = reason, .path = path }));
}

/* Generated code has an image for each process, all with one path. */
static InternTable sum_by_path(const Profile *profile, const uint64_t *values)
{
	InternTable sums = intern_table_make(sizeof(Unnamed), offsetof(Unnamed, value));
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const ProfileFunction *function = &profile->functions[i];
		if (function->range.name || !values[i])
			continue;
		Unnamed *sum = find(&sums, function->range.unnamed,
				    profile->images[function->image].info.path);
		sum->value += values[i];
		if (values[i] > sum->most) {
			sum->most = values[i];
			sum->image = function->image;
		}
	}
	return sums;
}

static const char *advise_on_file(const Profile *profile, const Coverage *coverage,
				  const ImageInfo *image, UnnamedReason reason)
{
	if (reason == UNNAMED_KERNEL_HIDDEN)
		return coverage->imported ? "Import it as root, on the machine that recorded it."
					  : "Record as root, with kernel.kptr_restrict below 2.";
	if (reason == UNNAMED_NO_DESCRIPTORS)
		return g_strcmp0(profile->origin.collector, "daemon") == 0
			       ? "Raise the daemon's: LimitNOFILE in its unit, or ulimit -n."
			       : "Raise it with ulimit -n.";
	if (reason == UNNAMED_NO_PERMISSION && coverage_is_unprivileged(coverage))
		return "Make it readable, or record with sudo.";
	/* Only a build-id proves that a file which is found later is the one that ran. */
	bool can_be_given = image->kind == IMAGE_USER &&
			    image->identity.kind == IDENTITY_BUILD_ID &&
			    reason != UNNAMED_NOT_ELF && profile_debug_info(profile);
	return can_be_given ? "Give a copy of that build with --symbol-path." : NULL;
}

static void describe(NoteList *notes, const Profile *profile, const Coverage *coverage,
		     const Unnamed *unnamed)
{
	UnnamedReason reason = unnamed->reason;
	double percent = percent_of(unnamed->value, profile->events[0].total.value);
	if (percent < NOTABLE_PERCENT && !reasons[reason].is_limit)
		return;
	const ProfileImage *image = &profile->images[unnamed->image];
	g_autoptr(GString) note = g_string_new(NULL);
	g_string_printf(note, "%.*f%% of the profile is unnamed code in %s", percent < 1, percent,
			image->name);
	if (unnamed->paths > 1)
		g_string_append_printf(note, " and %u more", unnamed->paths - 1);
	if (reasons[reason].cause)
		g_string_append_printf(note, ": %s", reasons[reason].cause);
	g_autofree char *advice =
		reason == UNNAMED_NO_SYMBOL || reason == UNNAMED_NO_MAP
			? hint_for_unnamed(&image->info, image->executable)
		: reasons[reason].is_of_image
			? NULL
			: g_strdup(advise_on_file(profile, coverage, &image->info, reason));
	/*
	 * With very few samples the note is ranked lower, since why there are so few matters more.
	 */
	double samples = (double)coverage->samples;
	note_list_add(notes, percent * samples / (samples + FEW_SAMPLES), "%s. %s", note->str,
		      advice ?: "");
}

void unnamed_notes_add(NoteList *notes, const Profile *profile, const Coverage *coverage,
		       const uint64_t *values)
{
	g_auto(InternTable) by_path = sum_by_path(profile, values);
	g_auto(InternTable) told = intern_table_make(by_path.item_size, by_path.key_size);
	for (uint32_t i = 0; i < by_path.count; i++) {
		const Unnamed *part = intern_table_item(&by_path, i);
		Unnamed *sum = find(&told, part->reason,
				    reasons[part->reason].is_of_image ? part->path : NULL);
		sum->value += part->value;
		sum->paths++;
		if (part->value > sum->most) {
			sum->most = part->value;
			sum->image = part->image;
		}
	}
	for (uint32_t i = 0; i < told.count; i++)
		describe(notes, profile, coverage, intern_table_item(&told, i));
}
