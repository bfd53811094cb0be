/* One spelling for each source file, however the units that include it refer to it. */
#pragma once

/* `path` as seen from `directory`, which may be NULL, without . and .. in it. To be freed. */
char *source_path(const char *directory, const char *path);
