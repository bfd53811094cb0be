/* A way out of calls that may never return, such as those on a file system that hangs. */
#pragma once

typedef struct Deadline Deadline;

/* Unless it is cancelled in time, calls `expire` on a thread of its own, to end the process. */
Deadline *deadline_start(unsigned seconds, void (*expire)(void *data), void *data);
/* Frees the deadline. If `expire` has already been called, this waits for it to return. */
void deadline_cancel(Deadline *deadline);
