#include "libsample/control/control.h"
#include "tools/cli/json.h"
#include "tools/formats/export/flame_style.h"
#include "tools/formats/export/html_data.h"
#include "tools/profile/counters.h"
#include "tools/views/web/question.h"

static const char *kind_of(const Site *site, const Profile *held)
{
	if (site->baseline)
		return "pair";
	if (!query_store_path(site->store))
		return "fleet";
	return g_strcmp0(held->origin.collector, "daemon") == 0 ? "host" : "recording";
}

static void set_command_line(json_object *start, const Site *site)
{
	json_set_text(start, "place", site->place_text);
	json_set_text(start, "sessions", site->sessions_text);
	json_set_text(start, "sources", site->sources_text);
	json_object *flags = json_set_array(start, "flags");
	for (guint i = 0; i < site->selection->len; i++)
		json_object_array_add(flags, json_text(site->selection->pdata[i]));
	if (site->initial.since != INT64_MIN)
		html_set_time(start, "since", site->initial.since);
	if (site->initial.until != INT64_MAX)
		html_set_time(start, "until", site->initial.until);
}

bool start_answer(const Question *question, FILE *out, GError **error)
{
	const Site *site = question->site;
	const char *path = query_store_path(site->store);
	bool is_live = !path || control_is_running(path);
	if (path)
		control_flush(path, NULL);
	g_autoptr(Profile) held = site_survey(site, question->on_progress, error);
	if (!held)
		return false;

	g_autoptr(json_object) start = json_document_new();
	json_set_text(start, "kind", kind_of(site, held));
	json_set_text(start, "title", flame_title(held));
	json_set(start, "isLive", json_object_new_boolean(is_live));
	html_set_time(start, "start", held->start);
	html_set_time(start, "end", held->end);
	html_set_time(start, "resolution", (int64_t)held->origin.resolution);
	html_set_utc_offset(start, held->end);
	profile_lead_with_sampled_event(held);
	json_object *events = json_set_array(start, "events");
	for (uint32_t i = 0; i < held->event_count; i++)
		json_object_array_add(events, json_text(held->events[i].name));
	set_command_line(start, site);
	json_document_print(start, out);
	return true;
}
