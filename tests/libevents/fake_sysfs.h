/* The PMUs of a machine with two kinds of core, as files in a temporary directory. */
#pragma once

#include "daemon/event_text.h"

typedef struct {
	char *root;
	TallyParseOptions options;
} FakeSysfs;

FakeSysfs fake_sysfs_new(void);
void fake_sysfs_clear(FakeSysfs *sysfs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FakeSysfs, fake_sysfs_clear)

/* Fails the test unless it parses. */
TallyEvent *fake_sysfs_parse(const FakeSysfs *sysfs, const char *text);
