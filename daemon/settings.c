#include "daemon/settings.h"

#include "daemon/collect/clock.h"
#include "daemon/event_text.h"
#include "libsample/store/session.h"
#include "libsample/units/units.h"

enum {
	RECORD_FREQUENCY = 999,
	DAEMON_FREQUENCY = 49,
	MAX_FREQUENCY = 1000000,
	MIN_STACK_SIZE = 512,
	MAX_STACK_SIZE = 65528, /* the kernel's limit */
};

typedef struct Setting Setting;
typedef bool SettingParser(void *field, const char *value, GError **error);

struct Setting {
	const char *name;
	char letter;
	SettingsUser users;
	const char *argument; /* NULL for a switch */
	SettingParser *parse;
	size_t field;
	void (*clear)(void *field); /* for a list */
	const char *help;
};

static bool refuse(GError **error, const char *value, const char *expected)
{
	g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "'%s' is not %s", value,
		    expected);
	return false;
}

static bool parse_word(const char *value, const char *const *words, int *index)
{
	for (*index = 0; words[*index]; ++*index)
		if (g_ascii_strcasecmp(value, words[*index]) == 0)
			return true;
	return false;
}

static bool parse_switch(void *field, const char *value, GError **error)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off",
					     "on", "0",	  "1",	   NULL };
	int index = 1;
	if (value && !parse_word(value, words, &index))
		return refuse(error, value, "yes or no");
	*(bool *)field = index % 2;
	return true;
}

static bool parse_call_graph(void *field, const char *value, GError **error)
{
	static const char *const words[] = { "dwarf", "fp", "none", NULL };
	return parse_word(value, words, field) || refuse(error, value, "dwarf, fp or none");
}

static bool parse_unwinder(void *field, const char *value, GError **error)
{
	static const char *const words[] = { "best", "bpf", "copy", NULL };
	return parse_word(value, words, field) || refuse(error, value, "best, bpf or copy");
}

static bool parse_path(void *field, const char *value, GError **error)
{
	if (!*value)
		return refuse(error, value, "a path");
	g_free(*(char **)field);
	*(char **)field = g_strdup(value);
	return true;
}

static bool parse_frequency(void *field, const char *value, GError **error)
{
	char *unit;
	double hertz = g_ascii_strtod(value, &unit);
	static const char *const units[] = { "", "hz", "k", "khz", NULL };
	int index;
	if (parse_word(unit + strspn(unit, " "), units, &index) && index >= 2)
		hertz *= 1000;
	if (!units[index] || !(hertz >= 1 && hertz <= MAX_FREQUENCY))
		return refuse(error, value, "a rate from 1 to 1000000 Hz");
	*(uint64_t *)field = (uint64_t)hertz;
	return true;
}

static bool parse_count(void *field, const char *value, GError **error)
{
	return g_ascii_string_to_unsigned(value, 10, 1, INT64_MAX, field, NULL) ||
	       refuse(error, value, "a whole number above 0");
}

static bool parse_duration(void *field, const char *value, GError **error)
{
	return duration_parse(value, field, error) &&
	       (*(uint64_t *)field >= MILLISECOND || refuse(error, value, "a millisecond or more"));
}

static bool parse_size(void *field, const char *value, GError **error)
{
	return size_parse(value, field, error) &&
	       (*(uint64_t *)field > 0 || refuse(error, value, "a size above 0"));
}

static bool parse_stack_size(void *field, const char *value, GError **error)
{
	uint64_t size;
	if (!size_parse(value, &size, error))
		return false;
	if (size < MIN_STACK_SIZE || size > MAX_STACK_SIZE + 8)
		return refuse(error, value, "a size from 512 to 64K");
	*(uint64_t *)field = MIN(size / 8 * 8, MAX_STACK_SIZE);
	return true;
}

static bool parse_cpus(void *field, const char *value, GError **error)
{
	TallyError cause;
	if (!tally_cpus_parse(value, field, &cause))
		return events_error_set(error, &cause);
	return tally_cpus_count(field) > 0 || refuse(error, value, "a list of CPUs");
}

static bool add_text(void *field, const char *value, GError **error G_GNUC_UNUSED)
{
	g_ptr_array_add(*(GPtrArray **)field, g_strdup(value));
	return true;
}

static void clear_texts(void *field)
{
	g_ptr_array_set_size(*(GPtrArray **)field, 0);
}

static bool add_pids(void *field, const char *value, GError **error)
{
	GArray *pids = *(GArray **)field;
	guint before = pids->len;
	g_auto(GStrv) words = g_strsplit_set(value, ", \t\n", -1);
	for (char **word = words; *word; word++) {
		guint64 pid;
		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 1, INT32_MAX, &pid, NULL))
			return refuse(error, *word, "a process id");
		g_array_append_vals(pids, &(pid_t){ (pid_t)pid }, 1);
	}
	return pids->len > before || refuse(error, value, "a process id");
}

static void clear_pids(void *field)
{
	g_array_set_size(*(GArray **)field, 0);
}

#define FOR_BOTH (FOR_RECORD | FOR_DAEMON)
#define FIELD(name) offsetof(Settings, name)

static const Setting table[] = {
	{ "session-dir", 'd', FOR_BOTH, "DIR", parse_path, FIELD(directory), NULL,
	  "the session directory" },
	{ "event", 'e', FOR_BOTH, "EVENT", add_text, FIELD(events), clear_texts,
	  "sample this event, or several; see tally list (cpu-clock)" },
	{ "frequency", 'F', FOR_BOTH, "HZ", parse_frequency, FIELD(frequency), NULL,
	  "samples a second (999 for record, 49 for the daemon)" },
	{ "count", 'c', FOR_BOTH, "COUNT", parse_count, FIELD(period), NULL,
	  "take a sample every COUNT events instead" },
	{ "call-graph", 0, FOR_BOTH, "dwarf|fp|none", parse_call_graph, FIELD(call_graph), NULL,
	  "stacks by unwind tables (the default), by frame pointers, or none" },
	{ "unwinder", 0, FOR_BOTH, "best|bpf|copy", parse_unwinder, FIELD(unwinder), NULL,
	  "where to unwind: in the kernel, or from a copy of the stack (best)" },
	{ "stack-size", 0, FOR_BOTH, "SIZE", parse_stack_size, FIELD(stack_size), NULL,
	  "the size of that copy (64K, the most)" },
	{ "no-runtimes", 0, FOR_BOTH, NULL, parse_switch, FIELD(no_runtimes), NULL,
	  "leave out the frames of interpreted and managed languages" },
	{ "off-cpu", 0, FOR_BOTH, NULL, parse_switch, FIELD(off_cpu), NULL,
	  "also record the time that threads spend blocked" },
	{ "alloc", 0, FOR_RECORD, NULL, parse_switch, FIELD(alloc), NULL,
	  "sample what CMD allocates and still holds, in place of CPU time" },
	{ "growth", 0, FOR_RECORD, NULL, parse_switch, FIELD(growth), NULL,
	  "sample first touches of anonymous memory, in place of CPU time" },
	{ "no-growth", 0, FOR_DAEMON, NULL, parse_switch, FIELD(no_growth), NULL,
	  "do not sample first touches of anonymous memory" },
	{ "no-waits", 0, FOR_DAEMON, NULL, parse_switch, FIELD(no_waits), NULL,
	  "do not keep the waits of threads, which -e off-cpu shows" },
	{ "pid", 'p', FOR_BOTH, "PID,...", add_pids, FIELD(pids), clear_pids,
	  "sample running processes, and those that they start from now on" },
	{ "per-thread", 0, FOR_BOTH, NULL, parse_switch, FIELD(per_thread), NULL,
	  "give each thread a timer, as without privilege: it misses short ones" },
	{ "all", 'a', FOR_BOTH, NULL, parse_switch, FIELD(all), NULL, "sample the whole machine" },
	{ "cgroup", 0, FOR_BOTH, "PATH", add_text, FIELD(cgroups), clear_texts,
	  "sample a cgroup and its descendants; may be repeated" },
	{ "cpus", 'C', FOR_BOTH, "LIST", parse_cpus, FIELD(cpus), NULL,
	  "sample only on these CPUs, such as 0-3,8" },
	{ "duration", 0, FOR_BOTH, "TIME", parse_duration, FIELD(duration), NULL,
	  "stop sampling after this long" },
	{ "append", 0, FOR_BOTH, NULL, parse_switch, FIELD(append), NULL,
	  "add to what the session holds, as the daemon always does" },
	{ "keep-args", 0, FOR_RECORD, NULL, parse_switch, FIELD(keep_arguments), NULL,
	  "store command lines, which may hold secrets" },
	{ "flush-interval", 0, FOR_BOTH, "TIME", parse_duration, FIELD(flush_interval), NULL,
	  "write to the session this often (10s)" },
	{ "max-size", 0, FOR_BOTH, "SIZE", parse_size, FIELD(max_size), NULL,
	  "the most that the session may take (1GiB for the daemon)" },
	{ "max-age", 0, FOR_BOTH, "TIME", parse_duration, FIELD(max_age), NULL,
	  "remove samples older than this (30d for the daemon)" },
};
enum {
	SETTING_COUNT = G_N_ELEMENTS(table)
};

Settings *settings_new(SettingsUser user)
{
	Settings *settings = g_new(Settings, 1);
	*settings = (Settings){
		.user = user,
		.directory = g_strdup(user == FOR_DAEMON ? DAEMON_DIRECTORY : RECORD_DIRECTORY),
		.events = g_ptr_array_new_with_free_func(g_free),
		.growth = user == FOR_DAEMON,
		.stack_size = MAX_STACK_SIZE,
		.flush_interval = 10 * SECOND,
		.pids = g_array_new(FALSE, FALSE, sizeof(pid_t)),
		.cgroups = g_ptr_array_new_with_free_func(g_free),
		.max_size = user == FOR_DAEMON ? UINT64_C(1) << 30 : 0,
		.max_age = user == FOR_DAEMON ? SECOND * 3600 * 24 * 30 : 0,
	};
	return settings;
}

void settings_free(Settings *settings)
{
	g_free(settings->directory);
	g_ptr_array_unref(settings->events);
	g_array_unref(settings->pids);
	g_ptr_array_unref(settings->cgroups);
	g_free(settings);
}

static bool apply(Settings *settings, const Setting *setting, const char *value, GError **error)
{
	/* A path may really end in a space. */
	g_autofree char *text = g_strdup(value);
	if (text && setting->parse != parse_path)
		g_strstrip(text);
	if (!setting->parse((char *)settings + setting->field, text, error))
		return false;
	if (setting->field == FIELD(frequency))
		settings->period = 0;
	if (setting->field == FIELD(period))
		settings->frequency = 0;
	return true;
}

bool settings_set(Settings *settings, const char *name, const char *value, GError **error)
{
	for (const Setting *setting = table; setting < table + SETTING_COUNT; setting++)
		if (setting->users & settings->user && g_ascii_strcasecmp(name, setting->name) == 0)
			return apply(settings, setting, setting->argument && !value ? "" : value,
				     error);
	g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION,
		    "there is no such setting");
	return false;
}

uint64_t settings_frequency(const Settings *settings)
{
	return settings->frequency
		       ?: settings->user == FOR_DAEMON ? DAEMON_FREQUENCY
						       : RECORD_FREQUENCY;
}

bool settings_sample_events(const Settings *settings)
{
	return settings->user == FOR_DAEMON || settings->events->len || settings->off_cpu ||
	       !(settings->alloc || settings->growth);
}

struct SettingFlags {
	struct {
		GStrv values;
		int switched;
	} typed[SETTING_COUNT];
	struct poptOption options[SETTING_COUNT + 1];
};

SettingFlags *setting_flags_new(SettingsUser user)
{
	SettingFlags *flags = g_new0(SettingFlags, 1);
	struct poptOption *option = flags->options;
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		const Setting *setting = &table[i];
		if (setting->users & user)
			*option++ = (struct poptOption){
				.longName = setting->name,
				.shortName = setting->letter,
				.argInfo = setting->argument ? POPT_ARG_ARGV : POPT_ARG_NONE,
				.arg = setting->argument ? (void *)&flags->typed[i].values
							 : &flags->typed[i].switched,
				.descrip = setting->help,
				.argDescrip = setting->argument,
			};
	}
	return flags;
}

void setting_flags_free(SettingFlags *flags)
{
	for (size_t i = 0; i < SETTING_COUNT; i++)
		g_strfreev(flags->typed[i].values);
	g_free(flags);
}

struct poptOption *setting_flags_table(SettingFlags *flags)
{
	return flags->options;
}

bool setting_flags_apply(const SettingFlags *flags, Settings *settings, GError **error)
{
	unsigned rates = 0;
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		const Setting *setting = &table[i];
		GStrv values = flags->typed[i].values;
		if (flags->typed[i].switched)
			apply(settings, setting, NULL, NULL);
		if (values && setting->clear)
			setting->clear((char *)settings + setting->field);
		rates += values &&
			 (setting->field == FIELD(frequency) || setting->field == FIELD(period));
		for (; values && *values; values++) {
			if (!apply(settings, setting, *values, error)) {
				g_prefix_error(error, "--%s: ", setting->name);
				return false;
			}
		}
	}
	if (rates > 1)
		g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
			    "give either -F or -c, not both");
	return rates <= 1;
}
