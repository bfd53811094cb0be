/* What the page and the picture have in common: the colours of boxes and the words above them. */
#pragma once

#include "tools/formats/export/flame.h"

typedef struct {
	char text[sizeof "#rrggbb"];
} Colour;

/* A kind of code has its range of hues, an image its hue in that, and a name its shade. */
Colour flame_colour(const FlameLabel *label);

/* The command that was recorded, or else where the samples are from. Untrusted. */
const char *flame_title(const Profile *profile);

/*
 * Short phrases on where and when the profile was taken, and how exact it is: an array of untrusted
 * strings. `margin` is the error that the picture adds to the profile's own.
 */
GPtrArray *flame_facts(const Profile *profile, double margin);
