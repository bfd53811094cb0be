/* What to sample and where to keep it: the options of `tally record` and of the daemon. */
#pragma once

#include "libevents/cpus.h"

#include <glib.h>
#include <popt.h>

/* The programs that accept a setting. */
typedef enum {
	FOR_RECORD = 1 << 0,
	FOR_DAEMON = 1 << 1,
} SettingsUser;

typedef enum {
	CALL_GRAPH_DWARF,
	CALL_GRAPH_FP,
	CALL_GRAPH_NONE,
} CallGraph;

typedef enum {
	PREFER_BEST,
	PREFER_BPF,
	PREFER_COPY,
	PREFER_QUICK_START, /* copies, which no flag asked for */
} UnwinderPreference;

/* Sizes are in bytes and times in ns. */
typedef struct {
	SettingsUser user;
	char *directory;
	GPtrArray *events;  /* each as typed, perhaps a list; empty for the default */
	uint64_t frequency; /* in Hz; 0 unless it was given */
	uint64_t period;    /* events per sample; 0 unless given. Setting it clears `frequency` */
	CallGraph call_graph;
	UnwinderPreference unwinder;
	uint64_t stack_size; /* of a stack copy */
	bool off_cpu;
	bool alloc;
	bool growth, no_growth;
	bool no_waits;
	bool per_thread;
	bool no_runtimes;
	bool append;
	bool keep_arguments;
	uint64_t duration; /* 0 for no limit */
	uint64_t flush_interval;

	bool all;
	GArray *pids;	    /* of pid_t */
	GPtrArray *cgroups; /* as typed */
	TallyCpus cpus;	    /* empty for all */

	uint64_t max_size; /* 0 for no limit */
	uint64_t max_age;
} Settings;

/* Starts with the defaults of that program. */
Settings *settings_new(SettingsUser user);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/*
 * Sets a setting by the name of its flag, without the dashes. A switch takes NULL, or a word such
 * as "yes" or "false". Lists (event, pid, cgroup) grow. The error does not repeat the name.
 */
bool settings_set(Settings *settings, const char *name, const char *value, GError **error);

/* How often to sample an event that does not say so itself, when `period` is 0. */
uint64_t settings_frequency(const Settings *settings);

/* Whether any event is sampled, the default or a named one. False when only memory is. */
bool settings_sample_events(const Settings *settings);

/* The flags of one command line, kept so that they can be laid over a configuration file. */
typedef struct SettingFlags SettingFlags;

SettingFlags *setting_flags_new(SettingsUser user);
void setting_flags_free(SettingFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SettingFlags, setting_flags_free)

/* The option table through which popt fills in `flags`. */
struct poptOption *setting_flags_table(SettingFlags *flags);

/* A list given by flags replaces the one in `settings`. The error names the flag. */
bool setting_flags_apply(const SettingFlags *flags, Settings *settings, GError **error);
