#include "daemon/collect/proc_files.h"

#include "daemon/collect/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
	MAX_FILE_SIZE = 16 << 20, /* a maps file at the usual limit of 65,530 lines fits */
	MAX_ARGUMENTS_SIZE = 4096,
	FORKED_WITHOUT_EXEC = 0x40, /* the kernel's PF_FORKNOEXEC */
};

static GString *read_start(const char *procfs, uint32_t id, const char *name, size_t limit)
{
	g_autofree char *path = g_strdup_printf("%s/%" PRIu32 "/%s", procfs, id, name);
	FILE *file = fopen(path, "re");
	if (!file)
		return NULL;
	GString *text = g_string_new(NULL);
	char block[4096];
	for (size_t size; text->len < limit && (size = fread(block, 1, sizeof block, file));)
		g_string_append_len(text, block, (gssize)size);
	fclose(file);
	return text;
}

char *proc_file_read(const char *procfs, uint32_t id, const char *name)
{
	GString *text = read_start(procfs, id, name, MAX_FILE_SIZE);
	return text ? g_string_free(text, FALSE) : NULL;
}

char *proc_arguments_read(const char *procfs, uint32_t pid)
{
	GString *text = read_start(procfs, pid, "cmdline", MAX_ARGUMENTS_SIZE);
	if (!text)
		return NULL;
	for (size_t i = 0; i + 1 < text->len; i++)
		if (!text->str[i])
			text->str[i] = ' ';
	return g_string_free(text, text->len == 0);
}

GArray *proc_list_ids(const char *directory)
{
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		guint64 number;
		if (g_ascii_string_to_unsigned(name, 10, 1, INT32_MAX, &number, NULL))
			g_array_append_vals(ids, &(uint32_t){ (uint32_t)number }, 1);
	}
	return ids;
}

bool proc_maps_next(char **text, MapRecord *map)
{
	for (char *line; (line = strsep(text, "\n"));) {
		char access[5];
		unsigned major, minor;
		int path_start = 0;
		*map = (MapRecord){ 0 };
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &map->start, &map->end, access, &map->offset, &major, &minor,
			   &map->file.inode, &path_start) != 7)
			continue;
		map->executable = access[2] == 'x';
		map->file.device = makedev(major, minor);
		map->file.path = line + path_start;
		return true;
	}
	return false;
}

bool map_is_anonymous(const MapRecord *map)
{
	static const char *const prefixes[] = { "//anon",    "[anon",	       "[heap]", "[stack",
						"/dev/zero", "/anon_hugepage", "/SYSV" };
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(map->file.path, prefixes[i]))
			return true;
	return !*map->file.path;
}

bool proc_stat_read(const char *procfs, uint32_t pid, const char *name, ProcStat *stat)
{
	g_autofree char *text = proc_file_read(procfs, pid, name);
	/* The name may hold anything, parentheses included. */
	char *comm = text ? strchr(text, '(') : NULL;
	char *rest = comm ? strrchr(comm, ')') : NULL;
	uint64_t user, system, start;
	unsigned flags;
	if (!rest || sscanf(rest,
			    ") %c %" SCNu32 " %*s %*s %*s %*s %u %*s %*s %*s %*s %" SCNu64
			    " %" SCNu64 " %*s %*s %*s %*s %*s %*s %" SCNu64,
			    &stat->state, &stat->parent_pid, &flags, &user, &system, &start) != 6)
		return false;
	*rest = '\0';
	stat->is_fork = flags & FORKED_WITHOUT_EXEC;
	g_strlcpy(stat->comm, comm + 1, sizeof stat->comm);
	uint64_t tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	stat->user_time = user * tick;
	stat->system_time = system * tick;
	stat->since_boot = start * tick;
	stat->start_time = clock_monotonic_of(CLOCK_BOOTTIME, stat->since_boot);
	return true;
}

void proc_path_trim(char *path)
{
	static const char suffix[] = " (deleted)";
	if (g_str_has_suffix(path, suffix))
		path[strlen(path) - strlen(suffix)] = '\0';
}

bool proc_is_gone(uint32_t id)
{
	return (pid_t)id > 0 && kill((pid_t)id, 0) < 0 && errno == ESRCH;
}

bool proc_hides_processes(const char *procfs)
{
	static const ino_t first_namespace = 0xEFFFFFFC; /* the kernel's PROC_PID_INIT_INO */
	g_autofree char *path = g_strconcat(procfs, "/self/ns/pid", NULL);
	struct stat status;
	return stat(path, &status) == 0 && status.st_ino != first_namespace;
}
