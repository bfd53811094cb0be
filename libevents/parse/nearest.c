#include "libevents/parse/nearest.h"

#include <ctype.h>
#include <string.h>

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters to add, drop, change or swap with a neighbour. `b` is shorter than EVENT_WORD_SIZE. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows[3][EVENT_WORD_SIZE], a_length = strlen(a), b_length = strlen(b);
	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *second = rows[(i + 1) % 3];
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
					 above[j - 1] + !alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				row[j] = smaller(row[j], second[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void nearest_offer(Nearest *nearest, const char *name)
{
	size_t typed_length = strlen(nearest->typed), length = strlen(name);
	size_t allowed = 1 + smaller(typed_length / 5, 2);
	if (length >= EVENT_WORD_SIZE || typed_length > length + allowed)
		return;
	size_t distance = edit_distance(nearest->typed, name);
	if (distance > allowed && (typed_length < 3 || !strcasestr(name, nearest->typed)))
		return;

	size_t place = nearest->count;
	while (place && distance < nearest->best[place - 1].distance)
		place--;
	if (place == NEAREST_COUNT)
		return;
	nearest->count = smaller(nearest->count + 1, NEAREST_COUNT);
	memmove(&nearest->best[place + 1], &nearest->best[place],
		(nearest->count - 1 - place) * sizeof nearest->best[0]);
	nearest->best[place].distance = distance;
	TEXT_SET(nearest->best[place].name, "%s", name);
}

bool nearest_fail(const Nearest *nearest, TallyError *error, const char *what, const char *advice)
{
	char offer[NEAREST_COUNT * EVENT_WORD_SIZE + 32] = "Did you mean";
	for (size_t i = 0; i < nearest->count; i++)
		TEXT_APPEND(offer, " %s%s", nearest->best[i].name,
			    i + 1 == nearest->count   ? "?"
			    : i + 2 == nearest->count ? " or"
						      : ",");
	return fail_as(error, TALLY_ERROR_UNKNOWN_EVENT, 0, "there is no %s '%.200s'\n%s", what,
		       nearest->typed, nearest->count ? offer : advice);
}
