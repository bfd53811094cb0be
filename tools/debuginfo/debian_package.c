#include "tools/debuginfo/debian_package.h"

#include "libsample/image/elf_file.h"
#include "libsample/image/identity.h"

/* dpkg-query and apt-cache take longer than a whole report, so their lists are read here. */
#define DPKG_LISTS "var/lib/dpkg/info"
#define APT_LISTS "var/lib/apt/lists"

static bool lists_file(const char *root, const char *list, const char *line)
{
	g_autofree char *path = g_build_filename(root, DPKG_LISTS, list, NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return false;
	g_autofree char *at_root = g_strconcat("\n", line, NULL);
	g_autofree char *in_usr = g_strconcat("\n/usr", line, NULL);
	return strstr(text, at_root) || strstr(text, in_usr);
}

static bool is_installed_build(const char *root, const ImageInfo *image)
{
	g_autofree char *path = g_build_filename(root, image->path, NULL);
	g_autoptr(ElfFile) file = elf_file_open(path, 0, NULL);
	return file && identity_equal(&elf_file_info(file)->identity, &image->identity);
}

char *package_owning(const char *root, const ImageInfo *image)
{
	const char *path = image->path;
	bool in_usr = g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, "/usr/local/");
	if (!in_usr && !g_str_has_prefix(path, "/lib") && !g_str_has_prefix(path, "/bin/") &&
	    !g_str_has_prefix(path, "/sbin/"))
		return NULL;
	if (!is_installed_build(root, image))
		return NULL;
	/* With /lib a link to /usr/lib, a package may list either. */
	g_autofree char *line = g_strconcat(in_usr ? path + strlen("/usr") : path, "\n", NULL);
	const char *base = strrchr(path, '/') + 1;

	/* Most packages are named much like their files, so those are tried first. */
	g_autofree char *directory = g_build_filename(root, DPKG_LISTS, NULL);
	g_autoptr(GDir) lists = g_dir_open(directory, 0, NULL);
	for (int alike = 1; lists && alike >= 0; alike--) {
		for (const char *list; (list = g_dir_read_name(lists));)
			if (g_str_has_suffix(list, ".list") &&
			    (g_ascii_strncasecmp(list, base, 4) == 0) == alike &&
			    lists_file(root, list, line))
				return g_strndup(list, MIN(strcspn(list, ":"),
							   strlen(list) - strlen(".list")));
		g_dir_rewind(lists);
	}
	return NULL;
}

/*
 * These families of packages share one package of symbols, in the main archive of Debian and of
 * Ubuntu.
 */
static char *package_of_family(const char *package)
{
	static const struct {
		const char *members, *symbols;
	} families[] = {
		{ "^libc6$", "libc6-dbg" },
		{ "^(?:lib)?(python3\\.\\d+)(?:-minimal|-stdlib)?$", "\\1-dbg" },
		{ "^(?:perl|perl-base|libperl5\\.\\d+(?:t64)?)$", "perl-debug" },
		{ "^(openjdk-\\d+)-j(?:re|dk)(?:-headless)?$", "\\1-dbg" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		g_autoptr(GRegex) members = g_regex_new(families[i].members, G_REGEX_RAW, 0, NULL);
		g_autoptr(GMatchInfo) match = NULL;
		if (g_regex_match(members, package, 0, &match))
			return g_match_info_expand_references(match, families[i].symbols, NULL);
	}
	return NULL;
}

static char *package_in_list(const char *path, const char *package)
{
	g_autoptr(GMappedFile) list = g_mapped_file_new(path, FALSE, NULL);
	const char *text = list ? g_mapped_file_get_contents(list) : NULL;
	static const char *const suffixes[] = { "-dbgsym", "-dbg" };
	for (size_t i = 0; text && i < G_N_ELEMENTS(suffixes); i++) {
		g_autofree char *line = g_strconcat("Package: ", package, suffixes[i], "\n", NULL);
		if (memmem(text, g_mapped_file_get_length(list), line, strlen(line)))
			return g_strconcat(package, suffixes[i], NULL);
	}
	return NULL;
}

char *package_with_symbols(const char *root, const char *package)
{
	char *found = package_of_family(package);
	g_autofree char *directory = g_build_filename(root, APT_LISTS, NULL);
	g_autoptr(GDir) lists = g_dir_open(directory, 0, NULL);
	for (const char *list; !found && lists && (list = g_dir_read_name(lists));) {
		g_autofree char *path = g_build_filename(directory, list, NULL);
		if (g_str_has_suffix(list, "_Packages"))
			found = package_in_list(path, package);
	}
	return found;
}
