/* The daemon: a recorder that runs until it is told to stop, and answers signals and requests. */
#pragma once

#include "daemon/settings.h"

typedef struct Service Service;

typedef struct {
	const char *config; /* NULL for the default */
	const SettingFlags *flags;
	/* For what the user should know, though the daemon goes on. */
	void (*tell)(const char *message);
	/*
	 * Must end the process. It is called on another thread, when a hung disk blocks the exit.
	 */
	void (*give_up)(const char *message);
} ServiceOptions;

/* Returns once sampling runs, with fewer capabilities and with signals blocked. */
Service *service_start(const ServiceOptions *options, GError **error);
/* Serves until it is stopped, writes what is left, and frees the service. */
bool service_run(Service *service, GError **error);
