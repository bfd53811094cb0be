#include "libsample/store/sample_files.h"

#include "libsample/store/archive.h"
#include "libsample/store/session.h"

struct SampleFiles {
	Archive *archive; /* or else: */
	GStrv paths;
	size_t count;
};

SampleFiles *sample_files_open(const char *path, GError **error)
{
	g_autoptr(SampleFiles) files = g_new0(SampleFiles, 1);
	if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		files->archive = archive_open(path, error);
	else
		files->paths = session_list(path, error);
	if (!files->archive && !files->paths)
		return NULL;
	files->count = files->archive ? archive_sample_file_count(files->archive)
				      : g_strv_length(files->paths);
	return g_steal_pointer(&files);
}

void sample_files_free(SampleFiles *files)
{
	g_clear_pointer(&files->archive, archive_free);
	g_strfreev(files->paths);
	g_free(files);
}

size_t sample_files_count(const SampleFiles *files)
{
	return files->count;
}

Reader *sample_files_reader(const SampleFiles *files, size_t index, GError **error)
{
	return files->archive ? archive_open_sample_file(files->archive, index, error)
			      : reader_open(files->paths[index], error);
}
