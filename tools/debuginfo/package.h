/* Which of this machine's Debian packages a file belongs to. */
#pragma once

/* The package's name, to be freed, or NULL. */
char *package_owning(const char *path);
