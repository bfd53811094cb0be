#include "libevents/parse/probe.h"

#include "libevents/parse/modifiers.h"
#include "libevents/parse/pmu_terms.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <sys/stat.h>

bool probe_parse_breakpoint(Draft *draft, char *text)
{
	char *length_text = strsep(&text, ":");
	const char *address_text = strsep(&length_text, "/");
	const char *access = text && !is_modifier_list(text) ? strsep(&text, ":") : "rw";
	bool reads = strchr(access, 'r'), writes = strchr(access, 'w'), runs = strchr(access, 'x');

	uint64_t address, length = runs ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (!text_to_number(address_text, &address))
		return fail_invalid(draft->error, "a breakpoint is mem:0xADDRESS[/LENGTH][:rwx]");
	if (length_text && (!text_to_number(length_text, &length) || length == 0))
		return fail_invalid(draft->error, "'%s' is not a length in bytes", length_text);
	if (!access[0] || access[strspn(access, "rwx")] || (runs && (reads || writes)))
		return fail_invalid(draft->error, "the access is r, w, rw or x, not '%s'", access);

	draft_set_code(draft, PERF_TYPE_BREAKPOINT, 0);
	struct perf_event_attr *attr = &draft->event->attr;
	attr->bp_addr = address;
	attr->bp_len = length;
	attr->bp_type = reads * HW_BREAKPOINT_R | writes * HW_BREAKPOINT_W | runs * HW_BREAKPOINT_X;
	TEXT_SET(draft->event->base, "mem:0x%" PRIx64 "/%" PRIu64 ":%s%s%s", address, length,
		 reads ? "r" : "", writes ? "w" : "", runs ? "x" : "");
	return modifiers_apply(draft, text);
}

/* The file offset that "0x1130", "main" or "main+4" stands for. */
static bool locate(Draft *draft, const char *path, char *place, uint64_t *offset)
{
	if (text_to_number(place, offset))
		return true;
	uint64_t within = 0;
	char *plus = strrchr(place, '+');
	if (plus && text_to_number(plus + 1, &within))
		*plus = '\0';
	const TallyParseOptions *options = &draft->options;
	if (!options->resolve_symbol)
		return fail_invalid(draft->error, "symbols are not known here; give a file offset");
	TallyError cause = { .kind = TALLY_ERROR_INVALID };
	if (!options->resolve_symbol(options->resolver_context, path, place, offset, &cause))
		return fail_with(draft->error, &cause);
	*offset += within;
	return true;
}

static bool set_probed_file(Draft *draft, const char *file)
{
	SCOPED(release_memory) char *path = realpath(file, NULL);
	struct stat status;
	if (!path || stat(path, &status) < 0)
		return fail_errno(draft->error, "cannot find %s", file);
	if (!S_ISREG(status.st_mode) || strlen(path) >= sizeof draft->event->probed_file)
		return fail_invalid(draft->error, "%s is not a file that can be probed", file);
	TEXT_SET(draft->event->probed_file, "%s", path);
	return true;
}

bool probe_parse_uprobe(Draft *draft, char *text)
{
	const char *file = strsep(&text, ":");
	if (!file[0] || !text || !text[0])
		return fail_invalid(draft->error,
				    "a uprobe is uprobe:FILE:SYMBOL or uprobe:FILE:OFFSET");
	char *modifiers = strrchr(text, ':');
	if (modifiers && modifiers > text && modifiers[-1] != ':' &&
	    is_modifier_list(modifiers + 1))
		*modifiers++ = '\0';
	else
		modifiers = NULL;

	TallyEvent *event = draft->event;
	TEXT_SET(event->shown, "uprobe:%s:%s", file, text);
	char *suffix = strrchr(text, '%');
	bool at_return = suffix && strcmp(suffix, "%return") == 0;
	if (at_return)
		*suffix = '\0';
	uint64_t offset;
	if (!set_probed_file(draft, file) || !locate(draft, event->probed_file, text, &offset))
		return false;
	Pmu pmu;
	if (!pmu_find(&draft->options, "uprobe", &pmu))
		return fail_as(draft->error, TALLY_ERROR_UNSUPPORTED, 0,
			       "this kernel has no uprobes");
	if (!pmu_terms_parse(draft, &pmu, at_return ? "retprobe" : ""))
		return false;
	event->attr.probe_offset = offset;
	TEXT_SET(event->base, "uprobe:%s:0x%" PRIx64 "%s", file, offset,
		 at_return ? "%return" : "");
	return modifiers_apply(draft, modifiers);
}
