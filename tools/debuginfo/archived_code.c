#include "tools/debuginfo/archived_code.h"

#include "libsample/image/identity.h"
#include "libsample/store/archive.h"

#include <unistd.h>

struct ArchivedCode {
	Search *search;
	Archive *archive;
	/* Many images may name one member, and each copy of it would take memory. */
	GHashTable *files; /* from a member's kind and key to a descriptor of its copy */
};

static void archived_code_free(void *data)
{
	ArchivedCode *archived = data;
	g_hash_table_unref(archived->files);
	archive_free(archived->archive);
	g_free(archived);
}

static void close_file(void *fd)
{
	close(GPOINTER_TO_INT(fd));
}

static int extract(ArchivedCode *archived, MemberKind kind, const char *key)
{
	g_autoptr(GError) error = NULL;
	int fd = archive_extract(archived->archive, kind, key, &error);
	if (error)
		search_note(archived->search, "%s", error->message);
	return fd;
}

static int open_file(void *data, const Identity *identity, bool debug)
{
	ArchivedCode *archived = data;
	g_autofree char *key = identity_to_hex(identity);
	if (!key)
		return -1;
	g_autofree char *name = g_strconcat(debug ? "debug " : "binary ", key, NULL);
	void *fd;
	if (!g_hash_table_lookup_extended(archived->files, name, NULL, &fd)) {
		fd = GINT_TO_POINTER(
			extract(archived, debug ? MEMBER_DEBUG_FILE : MEMBER_BINARY, key));
		if (GPOINTER_TO_INT(fd) < 0)
			return -1;
		g_hash_table_insert(archived->files, g_steal_pointer(&name), fd);
	}
	return dup(GPOINTER_TO_INT(fd));
}

ArchivedCode *archived_code_open(Search *search, const char *path)
{
	Archive *archive = archive_open(path, NULL);
	if (!archive)
		return NULL;
	ArchivedCode *archived = g_new(ArchivedCode, 1);
	*archived = (ArchivedCode){
		search, archive, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_file)
	};
	search_add_source(search, &(FileSource){ open_file, archived, archived_code_free });
	return archived;
}

CarriedNames *archived_code_names(ArchivedCode *archived, const ImageInfo *image,
				  GStringChunk *strings)
{
	g_autofree char *key = carried_names_key(image);
	int fd = extract(archived, MEMBER_NAMES, key);
	if (fd < 0)
		return NULL;
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
	close(fd);
	CarriedNames *carried = file ? carried_names_parse(g_mapped_file_get_contents(file),
							   g_mapped_file_get_length(file), strings)
				     : NULL;
	if (!carried)
		search_note(archived->search, "the archive's names for %s cannot be read",
			    image->path);
	return carried;
}
