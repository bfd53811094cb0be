#include "libsample/store/format/source.h"

#include "libsample/store/error.h"

#include <errno.h>
#include <unistd.h>

GBytes *source_read(const Source *source, uint64_t offset, uint64_t size, GError **error)
{
	offset = MIN(offset, source->size);
	size = MIN(size, source->size - offset);
	if (source->bytes)
		return g_bytes_new_from_bytes(source->bytes, offset, size);

	g_autofree char *bytes = g_malloc(size);
	size_t done = 0;
	while (done < size) {
		ssize_t got = pread(source->fd, bytes + done, size - done,
				    source->offset + offset + done);
		if (got == 0)
			break;
		if (got > 0) {
			done += got;
		} else if (errno != EINTR) {
			store_fail(error, "read", source->name);
			return NULL;
		}
	}
	return g_bytes_new_take(g_steal_pointer(&bytes), done);
}
