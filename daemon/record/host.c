#include "daemon/record/host.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A field of the first CPU. Reading no further spares the kernel from describing the others. */
static char *cpu_field(const char *name)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	if (!file)
		return NULL;
	char *value = NULL;
	for (char line[256]; !value && fgets(line, sizeof line, file) && line[0] != '\n';)
		if (g_str_has_prefix(line, name) && strchr(line, ':'))
			value = g_strstrip(g_strdup(strchr(line, ':') + 1));
	fclose(file);
	return value;
}

uint32_t host_cpu_mhz(void)
{
	g_autofree char *text = cpu_field("cpu MHz");
	return text ? (uint32_t)g_ascii_strtoull(text, NULL, 10) : 0;
}

/* arm64 gives numbers in place of a name. */
static char *cpu_type(void)
{
	g_autofree char *implementer = NULL;
	char *name = cpu_field("model name");
	if (name || !(implementer = cpu_field("CPU implementer")))
		return name;
	g_autofree char *part = cpu_field("CPU part");
	return g_strconcat("implementer ", implementer, " part ", part, NULL);
}

Header *host_describe(const Header *header)
{
	struct utsname system;
	uname(&system);
	g_autofree char *boot_id = NULL;
	g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL);
	g_autofree char *type = cpu_type();

	Header described = *header;
	described.host = system.nodename;
	described.architecture = system.machine;
	described.kernel_release = system.release;
	described.boot_id = boot_id ? g_strstrip(boot_id) : NULL;
	described.cpu_type = type;
	described.cpu_mhz = host_cpu_mhz();
	described.cpu_count = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
	return header_copy(&described);
}
