#include "tools/control/daemon/directory_timeout.h"

#include <stdlib.h>
#include <unistd.h>

static void give_up(void *data)
{
	const DirectoryTimeout *timeout = data;
	command_note(timeout->command, "the file system of %s did not answer in %u s",
		     timeout->directory, timeout->seconds);
	_exit(EXIT_FAILURE);
}

Deadline *directory_timeout_start(const DirectoryTimeout *timeout)
{
	return deadline_start(timeout->seconds, give_up, (void *)timeout);
}
