/* The fixed names of sessions, of what is in them, and of those who may read the daemon's. */
#pragma once

#define RECORD_DIRECTORY "tally_data"
#define DAEMON_DIRECTORY "/var/lib/tally"
#define DAEMON_GROUP "tally"
#define PREVIOUS_DIRECTORY "previous"
#define CONTROL_SOCKET "control"
