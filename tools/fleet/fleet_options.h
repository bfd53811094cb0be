/* The options that both forms of tally fleet take: where to ask, about what, and where to answer.
 */
#pragma once

#include "tools/fleet/question.h"
#include "tools/fleet/server_options.h"

typedef struct {
	ServerOptions server;
	Selection *selection;
	GStrv hosts, labels;
	char *format, *output;

	struct poptOption table[7];
} FleetOptions;

/* `formats` is for --help. */
FleetOptions *fleet_options_new(const char *formats);
void fleet_options_free(FleetOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FleetOptions, fleet_options_free)

/* Call after command_parse(). The question borrows from the options. */
bool fleet_options_parse(FleetOptions *options, Question *question, GError **error);
