#include "libevents/parse/tracepoint.h"

#include "libevents/parse/pmu.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>

/* A mount that is attached nowhere: no other process sees it, and it ends with its descriptors. */
static int mount_detached(void)
{
	SCOPED(release_descriptor) int setup = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (setup < 0 || syscall(SYS_fsconfig, setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, setup, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static int open_events(const TallyParseOptions *options, TallyError *error)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	char path[PATH_MAX];
	TEXT_SET(path, "%s/kernel/tracing/events", sysfs_root(options));
	int events = open(path, flags);
	if (events >= 0)
		return events;
	SCOPED(release_descriptor) int mount = mount_detached();
	if (mount >= 0 && (events = openat(mount, "events", flags)) >= 0)
		return events;
	if (errno == EPERM || errno == EACCES)
		fail_as(error, TALLY_ERROR_CAPABILITY, errno,
			"tracepoints are named in tracefs, which this user can neither read nor mount\n"
			"Run it with sudo, or give a tracepoint's id: tracepoint/config=ID/");
	else if (errno == ENODEV || errno == ENOENT)
		fail_as(error, TALLY_ERROR_UNSUPPORTED, errno, "this kernel has no tracepoints");
	else
		fail_errno(error, "cannot mount tracefs");
	return -1;
}

static bool read_id(int events, const char *system, const char *name, uint64_t *id)
{
	char path[PATH_MAX];
	TEXT_SET(path, "%s/%s/id", system, name);
	return text_read_number(events, path, id);
}

Match tracepoint_find(Draft *draft, const char *system, const char *name)
{
	SCOPED(release_descriptor) int events = open_events(&draft->options, draft->error);
	if (events < 0)
		return MATCH_FAILED;
	SCOPED(release_listing) DirectoryListing systems = listing_read(events, ".");
	if (!(system = listing_find(&systems, system)))
		return MATCH_NONE;
	SCOPED(release_listing) DirectoryListing names = listing_read(events, system);
	if (!(name = listing_find(&names, name)))
		return MATCH_NONE;
	uint64_t id;
	if (!read_id(events, system, name, &id))
		return errno == EACCES ? match_if(fail_errno(draft->error, "cannot read its id"))
				       : MATCH_NONE;
	draft_set_code(draft, PERF_TYPE_TRACEPOINT, id);
	TEXT_SET(draft->event->base, "%s:%s", system, name);
	return MATCH_FOUND;
}

bool tracepoint_from_path(Draft *draft, const char *path)
{
	SCOPED(release_memory) char *directory = realpath(path, NULL);
	if (!directory)
		return fail_errno(draft->error, "it is no tracepoint's directory");
	char *name = strrchr(directory, '/');
	if (strcmp(name, "/id") == 0)
		*name = '\0';
	uint64_t id;
	name = strrchr(directory, '/');
	if (!name || name == directory || !read_id(AT_FDCWD, directory, ".", &id))
		return fail_invalid(draft->error, "it holds no tracepoint's id");
	*name++ = '\0';
	draft_set_code(draft, PERF_TYPE_TRACEPOINT, id);
	TEXT_SET(draft->event->shown, "%s:%s", strrchr(directory, '/') + 1, name);
	TEXT_SET(draft->event->base, "tracepoint/config=%llu/", draft->event->attr.config);
	return true;
}

bool tracepoint_visit(const TallyParseOptions *options, TallyCatalogVisitor *visit, void *context,
		      TallyError *error)
{
	SCOPED(release_descriptor) int events = open_events(options, error);
	if (events < 0)
		return false;
	SCOPED(release_listing) DirectoryListing systems = listing_read(events, ".");
	for (int i = 0; i < systems.count; i++) {
		const char *system = listing_name(&systems, i);
		SCOPED(release_listing) DirectoryListing names = listing_read(events, system);
		for (int j = 0; j < names.count; j++) {
			uint64_t id;
			if (!read_id(events, system, listing_name(&names, j), &id))
				continue;
			char name[2 * EVENT_WORD_SIZE];
			TEXT_SET(name, "%s:%s", system, listing_name(&names, j));
			visit(context, &(TallyCatalogEntry){ .kind = TALLY_KIND_TRACEPOINT,
							     .name = name,
							     .description = "" });
		}
	}
	return true;
}
