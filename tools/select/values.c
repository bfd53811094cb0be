#include "tools/select/values.h"

#include "libsample/units/times.h"
#include "libsample/units/units.h"
#include "tools/cli/command.h"
#include "tools/profile/profile.h"

enum {
	MOST_IDS = 1 << 16
};

/* "7" or "0-3". */
static bool append_ids(char *word, GArray *ids)
{
	char *dash = strchr(word, '-');
	g_autofree char *from = g_strndup(word, dash ? (size_t)(dash - word) : strlen(word));
	guint64 first, last;
	if (!g_ascii_string_to_unsigned(from, 10, 0, INT32_MAX, &first, NULL) ||
	    !g_ascii_string_to_unsigned(dash ? dash + 1 : from, 10, first,
					first + MOST_IDS - ids->len, &last, NULL))
		return false;
	for (uint32_t id = first; id <= last; id++)
		g_array_append_val(ids, id);
	return ids->len <= MOST_IDS;
}

bool id_list_parse(const char *option, GStrv typed, GArray **ids, GError **error)
{
	if (!typed)
		return true;
	g_autofree char *list = g_strjoinv(",", typed);
	g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", -1);
	*ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	bool valid = true;
	for (char **word = words; *word && valid; word++)
		valid = !**word || append_ids(*word, *ids);
	if (valid && (*ids)->len)
		return true;
	g_set_error(error, USAGE_ERROR, 0,
		    "%s: '%s' is not a list of up to %d numbers, such as 0-3,8", option, list,
		    MOST_IDS);
	return false;
}

GStrv event_list_split(GStrv typed)
{
	g_autofree char *list = g_strjoinv(",", typed);
	bool in_terms = false;
	for (char *at = list; *at; at++) {
		in_terms ^= *at == '/';
		if (*at == ',' && !in_terms)
			*at = '\n';
	}
	g_autoptr(GStrvBuilder) events = g_strv_builder_new();
	g_auto(GStrv) names = g_strsplit(list, "\n", -1);
	for (char **name = names; *name; name++)
		if (*g_strstrip(*name))
			g_strv_builder_add(events, *name);
	return g_strv_builder_end(events);
}

/* The text after a leading plus sign, or NULL if `typed` has none. */
static const char *offset_text(const char *typed)
{
	typed = typed ? typed + strspn(typed, " \t") : "";
	return *typed == '+' ? typed + 1 : NULL;
}

static bool add_offset(const char *prefix, const char *flag, const char *text, int64_t *time,
		       GError **error)
{
	uint64_t offset;
	if (!duration_parse(text, &offset, error)) {
		g_prefix_error(error, "%s%s: ", prefix, flag);
		return command_reject_option(error, NULL);
	}
	*time += (int64_t)MIN(offset, (uint64_t)(INT64_MAX - 1 - MAX(*time, 0)));
	return true;
}

bool range_parse(const char *prefix, const char *since, const char *until, Selection *selection,
		 GError **error)
{
	const char *since_offset = offset_text(since), *until_offset = offset_text(until);
	if (!time_parse_range(prefix, since_offset ? NULL : since, until_offset ? NULL : until,
			      g_get_real_time() * 1000, &selection->since, &selection->until,
			      error))
		return command_reject_option(error, NULL);

	selection->since_is_offset = since_offset;
	selection->until_is_offset = until_offset && (since_offset || !since);
	if (since_offset) {
		selection->since = 0;
		if (!add_offset(prefix, "since", since_offset, &selection->since, error))
			return false;
	}
	if (!until_offset)
		return true;
	int64_t start = selection->until = since ? selection->since : 0;
	if (!add_offset(prefix, "until", until_offset, &selection->until, error))
		return false;
	if (selection->until == start)
		g_set_error(error, USAGE_ERROR, 0, "the range is empty: %suntil is +0", prefix);
	return selection->until > start;
}

/* WAIT_NONE for no kind. Either half of "socket or pipe" will do. */
static WaitReason wait_named(const char *typed)
{
	g_autofree char *name = g_strstrip(g_strdelimit(g_ascii_strdown(typed, -1), "-_", ' '));
	if (g_str_equal(name, "socket") || g_str_equal(name, "pipe"))
		return WAIT_SOCKET_OR_PIPE;
	for (WaitReason wait = WAIT_OTHER; wait < WAIT_REASON_COUNT; wait++)
		if (g_str_equal(name, wait_reason_name(wait)))
			return wait;
	return WAIT_NONE;
}

static bool reject_wait(const char *typed, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	for (WaitReason wait = WAIT_OTHER; wait < WAIT_REASON_COUNT; wait++) {
		g_autofree char *name = g_strdelimit(g_strdup(wait_reason_name(wait)), " ", '-');
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
	}
	g_set_error(error, USAGE_ERROR, 0, "--wait: '%s' is not a kind of wait\nThe kinds are %s.",
		    typed, names->str);
	return false;
}

bool wait_list_parse(GStrv typed, unsigned *waits, GError **error)
{
	if (!typed)
		return true;
	g_autofree char *list = g_strjoinv(",", typed);
	g_auto(GStrv) words = g_strsplit(list, ",", -1);
	for (char **word = words; *word; word++) {
		WaitReason wait = wait_named(*word);
		if (wait != WAIT_NONE)
			*waits |= 1U << wait;
		else if (*g_strstrip(*word))
			return reject_wait(*word, error);
	}
	return *waits || reject_wait(list, error);
}
