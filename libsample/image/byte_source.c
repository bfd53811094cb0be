#include "libsample/image/byte_source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

size_t byte_source_read(const ByteSource *source, uint64_t offset, void *buffer, size_t size)
{
	if (offset >= source->size || (source->fd < 0 && !source->memory))
		return 0;
	size = MIN(size, source->size - offset);
	offset += source->start;
	if (source->fd < 0) {
		memcpy(buffer, source->memory + offset, size);
		return size;
	}
	size_t done = 0;
	while (done < size) {
		ssize_t got = pread(source->fd, (char *)buffer + done, size - done, offset + done);
		if (got > 0)
			done += got;
		else if (got == 0 || errno != EINTR)
			break;
	}
	return done;
}

void *byte_source_copy(const ByteSource *source, uint64_t offset, uint64_t size)
{
	if (offset > source->size || size > source->size - offset)
		return NULL;
	g_autofree char *copy = g_try_malloc(size + 1);
	if (!copy || byte_source_read(source, offset, copy, size) != size)
		return NULL;
	copy[size] = '\0';
	return g_steal_pointer(&copy);
}
