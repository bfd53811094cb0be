/*
 * The sample files that -d names, oldest first: those of a session's directory, or of an archive.
 */
#pragma once

#include "libsample/store/reader.h"

typedef struct SampleFiles SampleFiles;

SampleFiles *sample_files_open(const char *path, GError **error);
void sample_files_free(SampleFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleFiles, sample_files_free)

size_t sample_files_count(const SampleFiles *files);

/*
 * From any thread; `files` must outlive the reader. Fails with G_FILE_ERROR_NOENT when retention
 * has removed the file since.
 */
Reader *sample_files_reader(const SampleFiles *files, size_t index, GError **error);
