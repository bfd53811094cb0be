/* Runs through much of the C library: its switches, callbacks and frames of variable size.
 * Usage: uses_libc             once, between two SIGSTOPs, for a tracer to step through
 *        uses_libc CPU-SECONDS over and over */
#include <math.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile double sink;

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

__attribute__((noinline)) void use_libc(void)
{
	char text[128], *words[4];
	time_t day = 86400 * 365;
	snprintf(text, sizeof text, "%d %5s %x %.3f %e", 42, "pear", 255, 2.5 + sink, 1e10);
	for (int i = 0; i < 4; i++)
		words[i] = strdup(text + 3 * i);
	qsort(words, 4, sizeof words[0], compare);
	int number;
	sscanf(text, "%d %3s", &number, words[0]);
	strftime(text, sizeof text, "%Y-%m-%d %a", gmtime(&day));
	regex_t pattern;
	regcomp(&pattern, "[0-9]+(-|x)", REG_EXTENDED);
	number += regexec(&pattern, text, 0, NULL, 0);
	regfree(&pattern);
	sink = sin(pow(strtod("3.25e1", NULL), 1.5) + number);
	for (int i = 0; i < 4; i++)
		free(words[i]);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		while ((double)clock() / CLOCKS_PER_SEC < atof(argv[1]))
			for (int i = 0; i < 100; i++)
				use_libc();
		return 0;
	}
	kill(getpid(), SIGSTOP);
	use_libc();
	kill(getpid(), SIGSTOP);
	return 0;
}
