#include "tools/query/files/read_ahead.h"

struct ReadAhead {
	Reader *reader;
	TimeRange range;
	ReadDetail detail;
	GThread *thread;
	GError *error;
};

static void *load(void *data)
{
	ReadAhead *ahead = data;
	return (void *)reader_load(ahead->reader, ahead->range, ahead->detail, &ahead->error);
}

ReadAhead *read_ahead_start(Reader *reader, TimeRange range, ReadDetail detail, bool in_background)
{
	ReadAhead *ahead = g_new(ReadAhead, 1);
	*ahead = (ReadAhead){ .reader = reader, .range = range, .detail = detail };
	if (in_background)
		ahead->thread = g_thread_try_new("read-ahead", load, ahead, NULL);
	return ahead;
}

const Tables *read_ahead_wait(ReadAhead *ahead, Reader **reader, GError **error)
{
	const Tables *tables =
		ahead->thread ? g_thread_join(g_steal_pointer(&ahead->thread)) : load(ahead);
	if (!tables)
		g_propagate_error(error, g_steal_pointer(&ahead->error));
	*reader = ahead->reader;
	return tables;
}

void read_ahead_free(ReadAhead *ahead)
{
	if (ahead->thread)
		g_thread_join(ahead->thread);
	g_clear_error(&ahead->error);
	reader_free(ahead->reader);
	g_free(ahead);
}
