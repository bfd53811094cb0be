/*
 * The daemon's key file: lines of "name = value", with the names of the flags. It is not read with
 * GKeyFile, which cannot tell the line of a bad value, and keeps only the last of repeated keys.
 */
#pragma once

#include "daemon/settings.h"

#define DEFAULT_CONFIG SYSCONFDIR "/tally/tallyd.conf"

/* Errors start with "NAME:LINE: ". */
bool config_apply(Settings *settings, const char *name, const char *text, size_t size,
		  GError **error);

/*
 * The defaults, then the file, then the flags. With a NULL path it reads DEFAULT_CONFIG if that
 * exists.
 */
Settings *config_load(const char *path, const SettingFlags *flags, GError **error);
