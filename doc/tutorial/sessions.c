/* Answers a million requests. Most of its memory goes on replies, but that is not what it leaks. */
#include <stdio.h>
#include <stdlib.h>

typedef struct {
	char user[400];
} Session;

static Session *volatile current;

__attribute__((noinline)) static void log_in(int request)
{
	current = malloc(sizeof(Session));
	snprintf(current->user, sizeof current->user, "user%d", request);
}

__attribute__((noinline)) static void reply(void)
{
	char *volatile page = malloc(20000);
	snprintf(page, 20000, "Hello, %s", current->user);
	free(page);
}

int main(void)
{
	for (int request = 0; request < 1000000; request++) {
		log_in(request);
		reply();
		if (request % 4 == 0)
			continue; /* the client hung up */
		free(current);
	}
	return 0;
}
